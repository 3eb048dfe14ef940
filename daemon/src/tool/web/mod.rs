pub fn tools() -> Vec<std::sync::Arc<dyn super::Tool>> {
    Vec::new()
}
