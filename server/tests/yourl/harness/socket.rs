//! A bare connection, for what an HTTP client will not do.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{Shutdown, TcpStream},
};

use super::{PATIENCE, TestApp};

pub struct Socket(TcpStream);

impl Socket {
    pub fn to(app: &TestApp) -> Self {
        Self::at(&app.address)
    }

    pub fn at(address: &str) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_nodelay(true).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream.set_write_timeout(Some(PATIENCE)).unwrap();
        Self(stream)
    }

    pub fn send(&mut self, text: &str) -> io::Result<()> {
        self.0.write_all(text.as_bytes())
    }

    /// Half-closes the connection, as `nc -N` does.
    pub fn stop_sending(&self) {
        self.0.shutdown(Shutdown::Write).unwrap();
    }

    /// The status line and headers of the next response.
    #[track_caller]
    pub fn read_head(&mut self) -> String {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            self.0.read_exact(&mut byte).unwrap();
            head.extend(byte);
        }
        String::from_utf8(head).unwrap()
    }

    /// Whatever arrives until the server closes the connection, as it must.
    #[track_caller]
    pub fn read_until_closed(&mut self) -> String {
        let mut bytes = Vec::new();
        if let Err(error) = self.0.read_to_end(&mut bytes) {
            assert_eq!(error.kind(), ErrorKind::ConnectionReset, "the connection stays open");
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }
}
