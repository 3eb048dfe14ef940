use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use imagesize::ImageType;
use lens_protocol::Image;

/// 5 MB once it is base64, and 8,000 pixels: the most that every provider takes.
const MAX_BYTES: usize = 3_750_000;
const MAX_SIDE: usize = 8000;

/// The image in these bytes, if they are in a format that models can see.
pub fn decode(bytes: &[u8]) -> Result<Option<Image>> {
    let media_type = match imagesize::image_type(bytes) {
        Ok(ImageType::Png) => "image/png",
        Ok(ImageType::Jpeg) => "image/jpeg",
        Ok(ImageType::Gif) => "image/gif",
        Ok(ImageType::Webp) => "image/webp",
        _ => return Ok(None),
    };
    let Ok(size) = imagesize::blob_size(bytes) else { return Ok(None) };
    ensure!(
        bytes.len() <= MAX_BYTES && size.width.max(size.height) <= MAX_SIDE,
        "the image is over 3.75 MB or {MAX_SIDE} pixels on a side. Scale it down"
    );
    Ok(Some(Image { media_type: media_type.to_owned(), base64: BASE64_STANDARD.encode(bytes).into() }))
}
