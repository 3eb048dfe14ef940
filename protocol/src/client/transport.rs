//! One JSON-RPC message a line, for jsonrpsee.

use std::io;

use jsonrpsee::core::client::{ReceivedMessage, TransportReceiverT, TransportSenderT};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

pub struct Sender(OwnedWriteHalf);
pub struct Receiver(Lines<BufReader<OwnedReadHalf>>);

pub fn split(stream: UnixStream) -> (Sender, Receiver) {
    let (reader, writer) = stream.into_split();
    (Sender(writer), Receiver(BufReader::new(reader).lines()))
}

impl TransportSenderT for Sender {
    type Error = io::Error;

    async fn send(&mut self, mut message: String) -> io::Result<()> {
        message.push('\n');
        self.0.write_all(message.as_bytes()).await
    }
}

impl TransportReceiverT for Receiver {
    type Error = io::Error;

    async fn receive(&mut self) -> io::Result<ReceivedMessage> {
        self.0.next_line().await?.map(ReceivedMessage::Text).ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}
