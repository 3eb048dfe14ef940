use anyhow::Result;
use jsonrpsee::PendingSubscriptionSink;
use jsonrpsee::core::{SubscriptionResult, async_trait};
use lens_protocol::{
    Error, ModelChoice, ModelRequest, ProviderApiServer, ProviderChange, ProviderInfo, Providers, PullProgress, World,
};
use serde_json::value::to_raw_value;
use tokio::sync::watch;

use super::Caller;
use crate::config;
use crate::provider::{self, Choice};
use crate::workspace::Workspace;

impl Caller {
    fn provider_list(&self) -> Result<Providers> {
        let config = self.user_config()?;
        let configured = config.providers.keys().map(|name| Choice::named(name, &config).info()).collect();
        Ok(Providers { active: config.active_provider, configured, presets: provider::presets() })
    }
}

#[async_trait]
impl ProviderApiServer for Caller {
    async fn providers(&self) -> Result<Providers, Error> {
        Ok(self.provider_list()?)
    }

    async fn set_provider(&self, mut change: ProviderChange) -> Result<ProviderInfo, Error> {
        self.blocking(move |caller| {
            change.provider = provider::check_change(&change, &caller.user_config()?)?;
            config::set_provider(&caller.services().home, &change)?;
            let choice = Choice::after(&change, &caller.user_config()?);
            Ok(choice.info())
        })
        .await
    }

    async fn switch_provider(&self, provider: String) -> Result<Providers, Error> {
        self.blocking(move |caller| {
            let name = Choice::named(&provider, &caller.user_config()?).info().provider;
            config::switch_provider(&caller.services().home, &name)?;
            caller.provider_list()
        })
        .await
    }

    async fn remove_provider(&self, provider: String) -> Result<Providers, Error> {
        self.blocking(move |caller| {
            let name = Choice::named(&provider, &caller.user_config()?).info().provider;
            config::remove_provider(&caller.services().home, &name)?;
            caller.provider_list()
        })
        .await
    }

    async fn model_choice(&self, world: World, request: Option<ModelRequest>) -> Result<ModelChoice, Error> {
        let settings = self.settings(&Workspace::around(&world.cwd)?)?;
        Ok(Choice::make(&request.unwrap_or_default(), &settings.config, &world).await?.describe())
    }

    async fn models(&self, world: World, change: ProviderChange) -> Result<Vec<String>, Error> {
        Ok(Choice::after(&change, &self.user_config()?).models(&world).await?)
    }

    async fn pull(&self, pending: PendingSubscriptionSink, world: World, change: ProviderChange) -> SubscriptionResult {
        let sink = pending.accept().await?;
        // Only the latest step matters, so a slow client skips some.
        let (progress, mut latest) = watch::channel(PullProgress::default());
        let download = async {
            let choice = Choice::after(&change, &self.user_config()?);
            let (endpoint, model) = (choice.endpoint(&world).await?, choice.describe().model);
            anyhow::Ok(provider::pull(&endpoint, &model, |step| drop(progress.send_replace(step))).await?)
        };
        let mut download = std::pin::pin!(download);
        let error = loop {
            tokio::select! {
                result = &mut download => break result.err().map(|error| format!("{error:#}")),
                _ = latest.changed() => {
                    let step = to_raw_value(&*latest.borrow_and_update())?;
                    sink.send(step).await?;
                }
                () = sink.closed() => return Ok(()),
            }
        };
        Ok(sink.send(to_raw_value(&PullProgress { done: error.is_none(), error, ..PullProgress::default() })?).await?)
    }
}
