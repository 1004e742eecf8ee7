//! A client of c10d's TCPStore, which only looks keys up.

use std::io::{self, BufReader, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::Duration;

use crate::Address;

const VALIDATE: u8 = 0;
const GET: u8 = 3;
const CHECK: u8 = 5;
const MAGIC: u32 = 0x3C85_F7CE;
const READY: u8 = 0;
const NOT_READY: u8 = 1;
const LONGEST_VALUE: u64 = 4096;

pub(crate) struct Store(BufReader<TcpStream>);

impl Store {
    /// `None` if something else listens there.
    pub(crate) fn connect(address: &Address, timeout: Duration) -> io::Result<Option<Self>> {
        let mut stream = Err(io::ErrorKind::NotFound.into());
        for candidate in (address.host.as_str(), address.port).to_socket_addrs()? {
            stream = stream.or_else(|_| TcpStream::connect_timeout(&candidate, timeout));
        }
        let stream = stream?;
        stream.set_read_timeout(Some(timeout))?;
        stream.set_write_timeout(Some(timeout))?;
        let mut store = Self(BufReader::new(stream));

        let mut greeting = vec![VALIDATE];
        greeting.extend(MAGIC.to_le_bytes());
        // A web server takes this key for the end of a request, and so answers at once too.
        check(&mut greeting, "\r\n\r\n");
        store.0.get_mut().write_all(&greeting)?;
        match store.bytes() {
            Ok([NOT_READY]) => Ok(Some(store)),
            Err(error)
                if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut) =>
            {
                Err(io::Error::new(io::ErrorKind::TimedOut, "it did not answer"))
            }
            _ => Ok(None),
        }
    }

    /// The value of each key that is set.
    pub(crate) fn get(&mut self, keys: &[String]) -> io::Result<Vec<Option<String>>> {
        let mut request = Vec::new();
        keys.iter().for_each(|key| check(&mut request, key));
        self.0.get_mut().write_all(&request)?;
        let mut are_set = Vec::new();
        request.clear();
        for key in keys {
            let is_set = self.bytes()? == [READY];
            if is_set {
                request.push(GET);
                add_key(&mut request, key);
            }
            are_set.push(is_set);
        }
        self.0.get_mut().write_all(&request)?;
        are_set.into_iter().map(|is_set| is_set.then(|| self.value()).transpose()).collect()
    }

    fn bytes<const COUNT: usize>(&mut self) -> io::Result<[u8; COUNT]> {
        let mut bytes = [0; COUNT];
        self.0.read_exact(&mut bytes).map(|()| bytes)
    }

    fn value(&mut self) -> io::Result<String> {
        let length = u64::from_le_bytes(self.bytes()?);
        if length > LONGEST_VALUE {
            return Err(io::Error::other("a value in its store is too long to be an address"));
        }
        let mut value = vec![0; length as usize];
        self.0.read_exact(&mut value)?;
        Ok(String::from_utf8_lossy(&value).into_owned())
    }
}

fn check(request: &mut Vec<u8>, key: &str) {
    request.push(CHECK);
    request.extend(1_u64.to_le_bytes());
    add_key(request, key);
}

/// PyTorch's client puts a slash before every key.
fn add_key(request: &mut Vec<u8>, key: &str) {
    request.extend((key.len() as u64 + 1).to_le_bytes());
    request.push(b'/');
    request.extend(key.as_bytes());
}
