//! The OpenRPC document, generated from the same declarations as the jsonrpsee traits.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// Declares a jsonrpsee trait with named parameters, and a function that describes its methods.
macro_rules! api {
    (
        // `#[rpc(…)]`. It and `self` have to be the caller's own tokens, or macro hygiene breaks the generated code.
        $pound:tt $rpc:tt
        $(#[doc = $trait_doc:literal])*
        trait $name:ident, described by $describe:ident {
            $(
                $(#[doc = $doc:literal])*
                $method:literal => fn $function:ident(&$this:ident $(, $param:ident: $type:ty)*) -> $result:ty;
            )*
        }
        $(streams {
            $(#[doc = $stream_doc:literal])*
            $open:literal, $notification:literal, $close:literal
                => fn $stream:ident(&$stream_this:ident $(, $stream_param:ident: $stream_type:ty)*) -> $item:ty;
        })?
    ) => {
        $(#[doc = $trait_doc])*
        $pound $rpc
        pub trait $name {
            $(
                $(#[doc = $doc])*
                #[method(name = $method, param_kind = map)]
                async fn $function(&$this, $($param: $type),*) -> Result<$result, $crate::Error>;
            )*
            $(
                $(#[doc = $stream_doc])*
                #[subscription(name = $open => $notification, unsubscribe = $close, item = $item, param_kind = map)]
                async fn $stream(&$stream_this, $($stream_param: $stream_type),*)
                    -> jsonrpsee::core::SubscriptionResult;
            )?
        }

        pub(crate) fn $describe(types: &mut schemars::SchemaGenerator) -> Vec<serde_json::Value> {
            use $crate::openrpc::{method, param};
            vec![
                $({
                    let params = vec![$(param::<$type>(types, stringify!($param))),*];
                    method::<$result>(types, $method, &[$($doc),*], params)
                },)*
                $({
                    let params = vec![$(param::<$stream_type>(types, stringify!($stream_param))),*];
                    let mut opened = method::<u64>(types, $open, &[$($stream_doc),*], params);
                    opened["x-notification"] =
                        serde_json::json!({ "name": $notification, "schema": types.subschema_for::<$item>() });
                    opened
                }, {
                    let params = vec![param::<u64>(types, "subscription")];
                    method::<bool>(types, $close, &[concat!("Ends what `", $open, "` began.")], params)
                })?
            ]
        }
    };
}
pub(crate) use api;

pub(crate) fn param<T: JsonSchema + DeserializeOwned>(types: &mut SchemaGenerator, name: &str) -> Value {
    let required = serde_json::from_value::<T>(Value::Null).is_err();
    json!({ "name": name, "required": required, "schema": types.subschema_for::<T>() })
}

pub(crate) fn method<T: JsonSchema>(
    types: &mut SchemaGenerator,
    name: &str,
    doc: &[&str],
    params: Vec<Value>,
) -> Value {
    json!({
        "name": name,
        "description": doc.concat().trim(),
        "paramStructure": "by-name",
        "params": params,
        "result": { "name": "result", "schema": types.subschema_for::<T>() },
    })
}

pub fn document() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut types = settings.into_generator();
    let methods: Vec<Value> = crate::api::DESCRIPTIONS.iter().flat_map(|describe| describe(&mut types)).collect();
    json!({
        "openrpc": "1.3.2",
        "info": { "title": "Lens", "version": crate::VERSION },
        "methods": methods,
        "components": { "schemas": types.take_definitions(true) },
    })
}
