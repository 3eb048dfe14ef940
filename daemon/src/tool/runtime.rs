pub fn load(_file: &lens_protocol::Upload, _approved: bool) -> anyhow::Result<Vec<std::sync::Arc<dyn super::Tool>>> {
    anyhow::bail!("Runtime tools are not available yet.")
}
