//! Listening through cpal: CoreAudio on macOS, and ALSA on Linux with the `cpal` feature.

use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use cpal::{Device, FromSample, SampleFormat, SizedSample, Stream, StreamConfig};

use super::capture::{Heard, PATIENCE};
use super::level::{Levels, WINDOW};
use crate::worker::Control;

/// Reports a level every [`WINDOW`] until stopped, or until the device fails.
pub fn listen(control: &Control, report: &impl Fn(Heard)) -> Result<(), Box<dyn Error>> {
    let device = cpal::default_host()
        .default_input_device()
        .ok_or("no input device")?;
    let config = device.default_input_config()?;
    let open = match config.sample_format() {
        SampleFormat::F32 => open::<f32>,
        SampleFormat::I16 => open::<i16>,
        SampleFormat::I32 => open::<i32>,
        SampleFormat::U8 => open::<u8>,
        other => return Err(format!("samples of type {other} are not supported").into()),
    };
    let levels = Arc::new(Mutex::new(Levels::default()));
    let stream = open(&device, config.into(), Arc::clone(&levels))?;
    stream.play()?;

    let mut last_heard = Instant::now();
    while control.sleep(WINDOW) {
        let levels = std::mem::take(&mut *levels.lock().unwrap_or_else(PoisonError::into_inner));
        if !levels.is_empty() {
            last_heard = Instant::now();
            report(Heard::Level {
                source: "cpal",
                level: levels.level(),
            });
        } else if last_heard.elapsed() > PATIENCE {
            return Err("the device gives no samples".into());
        }
    }
    Ok(())
}

fn open<T: SizedSample>(
    device: &Device,
    config: StreamConfig,
    levels: Arc<Mutex<Levels>>,
) -> Result<Stream, cpal::Error>
where
    f32: FromSample<T>,
{
    let hear = move |samples: &[T], _: &_| {
        let mut levels = levels.lock().unwrap_or_else(PoisonError::into_inner);
        samples
            .iter()
            .for_each(|sample| levels.add(sample.to_sample()));
    };
    device.build_input_stream(
        config,
        hear,
        |error| tracing::debug!(%error, "audio input"),
        None,
    )
}
