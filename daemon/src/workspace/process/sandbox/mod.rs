pub async fn ensure_enforceable(_world: &lens_protocol::World) -> anyhow::Result<()> {
    anyhow::bail!("The sandbox is not available yet.")
}
