//! Limits on an HTTP/2 connection, in bare frames, since no client would send these.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::TcpStream,
};

use crate::harness::{PATIENCE, TestApp, becomes};

const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const PING: u8 = 6;
const CONTINUATION: u8 = 9;
const END_STREAM: u8 = 1;
const ACK: u8 = 1;
const END_HEADERS: u8 = 4;
const FRAME_BYTES: usize = 16 << 10;

// In HPACK: the method, the scheme, the path and the authority.
const GET_HEALTH: &[u8] = b"\x82\x86\x04\x0b/api/health\x01\x01x";
const POST_SHORTEN: &[u8] = b"\x83\x86\x04\x0f/api/v1/shorten\x01\x01x";
const STATUS_200: u8 = 0x88;
const HUFFMAN_431: [u8; 4] = [0x83, 0x69, 0x90, 0xff];

struct Connection {
    socket: TcpStream,
    next_stream: u32,
}

impl Connection {
    fn to(app: &TestApp) -> Self {
        let mut socket = TcpStream::connect(&app.address).unwrap();
        socket.set_nodelay(true).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0").unwrap();
        Self { socket, next_stream: 1 }
    }

    fn send(&mut self, kind: u8, flags: u8, stream: u32, payload: &[u8]) -> io::Result<()> {
        let mut frame = (payload.len() as u32).to_be_bytes()[1..].to_vec();
        frame.extend([kind, flags]);
        frame.extend(stream.to_be_bytes());
        frame.extend(payload);
        self.socket.write_all(&frame)
    }

    /// The payload of the next such frame. An error means that the server has closed the connection.
    fn receive(&mut self, kind: u8, is_wanted: impl Fn(u8) -> bool) -> io::Result<Vec<u8>> {
        loop {
            let mut head = [0; 9];
            self.socket.read_exact(&mut head).inspect_err(|error| {
                assert_ne!(error.kind(), ErrorKind::WouldBlock, "the connection stays open");
            })?;
            let mut payload = vec![0; u32::from_be_bytes([0, head[0], head[1], head[2]]) as usize];
            self.socket.read_exact(&mut payload)?;
            if head[3] == kind && is_wanted(head[4]) {
                return Ok(payload);
            }
        }
    }

    /// Returns the new stream.
    fn begin(&mut self, fields: &[u8], flags: u8) -> io::Result<u32> {
        let (stream, last) = (self.next_stream, (fields.len() - 1) / FRAME_BYTES);
        self.next_stream += 2;
        for (at, part) in fields.chunks(FRAME_BYTES).enumerate() {
            let (kind, flags) = if at == 0 { (HEADERS, flags) } else { (CONTINUATION, 0) };
            self.send(kind, if at == last { flags | END_HEADERS } else { flags }, stream, part)?;
        }
        Ok(stream)
    }

    /// The answer's fields, which begin with its status.
    fn ask(&mut self, fields: &[u8]) -> Vec<u8> {
        self.begin(fields, END_STREAM).unwrap();
        self.receive(HEADERS, |_| true).unwrap()
    }

    fn ping(&mut self) -> io::Result<()> {
        self.send(PING, 0, 0, &[0; 8])?;
        self.receive(PING, |flags| flags == ACK).map(drop)
    }

    /// The ping lets their handlers start first.
    fn begin_and_reset(&mut self, count: usize) -> io::Result<()> {
        let streams =
            (0..count).map(|_| self.begin(POST_SHORTEN, 0)).collect::<io::Result<Vec<_>>>()?;
        self.ping()?;
        streams.into_iter().try_for_each(|stream| self.send(RST_STREAM, 0, stream, &[0, 0, 0, 8]))
    }
}

#[test]
fn the_limits_on_streams_and_headers_are_announced() {
    let app = TestApp::embedded(&[]);
    let settings = Connection::to(&app).receive(SETTINGS, |flags| flags != ACK).unwrap();
    let value = |id: u8| {
        let setting = settings.chunks(6).find(|setting| setting[1] == id).unwrap();
        u32::from_be_bytes(setting[2..].try_into().unwrap())
    };
    assert_eq!((value(3), value(6)), (256, 128 << 10));
}

#[test]
fn headers_past_the_limit_are_refused() {
    let app = TestApp::embedded(&[]);
    // Each counts for 133 bytes.
    let field = [&b"\0\x01x\x64"[..], &[b'a'; 100][..]].concat();
    let ask =
        |count: usize| Connection::to(&app).ask(&[GET_HEALTH, &field.repeat(count)[..]].concat());
    assert_eq!(ask(900)[0], STATUS_200);
    assert_eq!(ask(1100)[1..5], HUFFMAN_431);
}

#[test]
fn a_flood_of_resets_closes_its_connection_and_a_few_do_not() {
    let app = TestApp::embedded(&["--idle-timeout", "1h"]);
    let (mut flooding, mut modest) = (Connection::to(&app), Connection::to(&app));
    // After an answer, only the idle timeout applies.
    for connection in [&mut flooding, &mut modest] {
        assert_eq!(connection.ask(GET_HEALTH)[0], STATUS_200);
    }
    modest.begin_and_reset(10).unwrap();
    // Batches this small pass the library's own check on streams that are reset before they begin.
    let _ = (0..300).try_for_each(|_| flooding.begin_and_reset(10));
    becomes(true, || flooding.ping().is_err());
    assert_eq!(modest.ask(GET_HEALTH)[0], STATUS_200);
}

/// Two are closed in turn while an older one stays under long timeouts, so it is the option's doing.
#[test]
fn pings_keep_no_connection_open_before_its_first_request_or_after_its_last() {
    let patient = TestApp::embedded(&["--header-timeout", "5m", "--idle-timeout", "1h"]);
    let mut kept = Connection::to(&patient);
    for (header, idle, asks) in [("500ms", "1h", false), ("5m", "1s", true)] {
        let strict = TestApp::embedded(&["--header-timeout", header, "--idle-timeout", idle]);
        for _ in 0..2 {
            let mut connection = Connection::to(&strict);
            if asks {
                assert_eq!(connection.ask(GET_HEALTH)[0], STATUS_200);
            }
            becomes(true, || connection.ping().is_err());
        }
        assert_eq!(kept.ask(GET_HEALTH)[0], STATUS_200);
    }
}
