//! A client for each cloud, set up from its usual environment variables.

use std::sync::Arc;

use object_store::aws::AmazonS3Builder;
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::list::PaginatedListStore;
use object_store::{ObjectStore, RetryConfig};

use super::http::variable;
use super::transport::Transport;

pub(super) trait Client: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> Client for T {}

/// What Azure's own tools read and object_store does not: a part of the connection string, or a variable.
const AZURE_SETTINGS: [(AzureConfigKey, &str, Option<&str>); 5] = [
    (AzureConfigKey::AccountName, "AccountName", Some("AZURE_STORAGE_ACCOUNT")),
    (AzureConfigKey::AccessKey, "AccountKey", Some("AZURE_STORAGE_KEY")),
    (AzureConfigKey::SasKey, "SharedAccessSignature", None),
    (AzureConfigKey::Endpoint, "BlobEndpoint", None),
    (AzureConfigKey::UseEmulator, "UseDevelopmentStorage", None),
];

/// `region` is where S3 said that the bucket is.
pub(super) fn client(scheme: &str, bucket: &str, region: Option<&str>) -> object_store::Result<Arc<dyn Client>> {
    // The transport tries again.
    let once = RetryConfig { max_retries: 0, ..RetryConfig::default() };
    Ok(match scheme {
        "s3" => Arc::new(s3(region).with_bucket_name(bucket).with_retry(once).build()?),
        "gs" => Arc::new(google().with_bucket_name(bucket).with_retry(once).build()?),
        _ => Arc::new(azure().with_container_name(bucket).with_retry(once).build()?),
    })
}

fn s3(region: Option<&str>) -> AmazonS3Builder {
    let builder = AmazonS3Builder::from_env().with_http_connector(Transport {
        how_to_sign_in: "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_SKIP_SIGNATURE=true for a public bucket",
        may_ask_machine: !variable("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true")),
    });
    region.into_iter().fold(builder, AmazonS3Builder::with_region)
}

fn google() -> GoogleCloudStorageBuilder {
    let builder = GoogleCloudStorageBuilder::from_env().with_http_connector(Transport {
        how_to_sign_in: "set GOOGLE_APPLICATION_CREDENTIALS, or GOOGLE_SKIP_SIGNATURE=true for a public bucket",
        may_ask_machine: true,
    });
    let Some(emulator) = variable("STORAGE_EMULATOR_HOST") else { return builder };
    let scheme = if emulator.contains("://") { "" } else { "http://" };
    builder.with_base_url(&format!("{scheme}{}", emulator.trim_end_matches('/'))).with_skip_signature(true)
}

fn azure() -> MicrosoftAzureBuilder {
    let mut builder = MicrosoftAzureBuilder::from_env().with_http_connector(Transport {
        how_to_sign_in: "set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or AZURE_SKIP_SIGNATURE=true for a public container",
        may_ask_machine: true,
    });
    let connection = variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
    let part = |name: &str| {
        let mut parts = connection.split(';').filter_map(|part| part.trim().split_once('='));
        parts.find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.to_owned())
    };
    // The suffix tells the national clouds apart.
    if let Some((account, suffix)) = part("AccountName").zip(part("EndpointSuffix")) {
        builder = builder.with_endpoint(format!("https://{account}.blob.{suffix}"));
    }
    for (key, in_connection, by_itself) in AZURE_SETTINGS {
        if let Some(value) = part(in_connection).or_else(|| variable(by_itself?)) {
            builder = builder.with_config(key, value);
        }
    }
    builder
}
