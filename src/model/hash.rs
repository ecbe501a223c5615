use ring::digest::{Context, SHA256};

/// Gives a newtype over a byte array its lower-case hexadecimal text and JSON forms.
macro_rules! hexadecimal {
    ($name:ident, $length:expr) => {
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut digits = [0; $length * 2];
                hex::encode_to_slice(self.0, &mut digits).map_err(|_| std::fmt::Error)?;
                f.write_str(std::str::from_utf8(&digits).map_err(|_| std::fmt::Error)?)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                std::fmt::Display::fmt(self, f)
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $crate::model::hash::from_hexadecimal(text).map(Self)
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserializer.deserialize_str($crate::model::hash::Hexadecimal).map(Self)
            }
        }
    };
}
pub(super) use hexadecimal;

/// By table, as a large catalog is mostly random digits, which no branch predicts.
pub(super) fn from_hexadecimal<const N: usize>(text: &str) -> Result<[u8; N], String> {
    static VALUES: [u8; 256] = {
        let (mut values, mut value) = ([u8::MAX; 256], 0);
        while value < 16 {
            values[b"0123456789abcdef"[value] as usize] = value as u8;
            values[b"0123456789ABCDEF"[value] as usize] = value as u8;
            value += 1;
        }
        values
    };
    let (mut bytes, mut all) = ([0; N], 0);
    for (byte, [high, low]) in bytes.iter_mut().zip(text.as_bytes().as_chunks::<2>().0) {
        let (high, low) = (VALUES[usize::from(*high)], VALUES[usize::from(*low)]);
        all |= high | low;
        *byte = (high << 4) | low;
    }
    if text.len() != 2 * N || all > 15 {
        return Err(format!("expected {} hexadecimal digits", 2 * N));
    }
    Ok(bytes)
}

/// Reads the digits where they lie.
pub(super) struct Hexadecimal<const N: usize>;

impl<const N: usize> serde::de::Visitor<'_> for Hexadecimal<N> {
    type Value = [u8; N];

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<[u8; N], E> {
        from_hexadecimal(text).map_err(E::custom)
    }
}

/// The SHA-256 of some bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContentHash(pub [u8; 32]);
hexadecimal!(ContentHash, 32);

impl ContentHash {
    pub fn of(bytes: &[u8]) -> Self {
        let mut hasher = ContentHasher::default();
        hasher.update(bytes);
        hasher.finish()
    }
}

/// Hashes a list of fields to 128 bits. Each field is preceded by its length, so no two lists
/// give the same input.
pub struct FieldHasher(ContentHasher);

impl FieldHasher {
    /// `purpose` keeps hashes made for different ends apart.
    pub fn new(purpose: &str) -> Self {
        Self(ContentHasher::default()).field(purpose)
    }

    #[must_use]
    pub fn field(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let bytes = bytes.as_ref();
        self.0.update(&(bytes.len() as u64).to_be_bytes());
        self.0.update(bytes);
        self
    }

    pub fn finish(self) -> [u8; 16] {
        let digest = self.0.finish().0;
        std::array::from_fn(|index| digest[index])
    }
}

/// Makes the [`ContentHash`] of bytes that come in pieces. ring has assembly for processors without
/// SHA instructions, where hashing is most of an export's work.
pub struct ContentHasher(Context);

impl Default for ContentHasher {
    fn default() -> Self {
        Self(Context::new(&SHA256))
    }
}

impl ContentHasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> ContentHash {
        ContentHash(self.0.finish().as_ref().try_into().expect("SHA-256 has 32 bytes"))
    }
}
