//! Numbers as bytes, and bytes as numbers.

use half::{bf16, f16};

use crate::case::{Element, Float, Number};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Integer(i128),
    /// Real and imaginary part. A real type has only the first.
    Float(f64, f64),
    Located(i32, i32),
    Words([u32; 4]),
}

/// Writes `scalar` into `out`, which is one zeroed element long.
pub fn encode(element: Element, scalar: Scalar, out: &mut [u8]) {
    match (scalar, element.number()) {
        (Scalar::Integer(integer), _) => put_integer(integer, out),
        (Scalar::Float(real, imaginary), Number::Real(float) | Number::Complex(float)) => {
            for (part, out) in [real, imaginary].into_iter().zip(out.chunks_mut(float.size())) {
                put_float(float, part, out);
            }
        }
        (Scalar::Located(value, index), Number::Located(inner)) => {
            let (front, back) = out.split_at_mut(out.len() / 2);
            match inner.number() {
                Number::Real(float) => put_float(float, value.into(), front),
                _ => put_integer(value.into(), &mut front[..inner.size()]),
            }
            put_integer(index.into(), &mut back[..4]);
        }
        (Scalar::Words(words), _) => {
            words.iter().zip(out.chunks_mut(4)).for_each(|(word, out)| out.copy_from_slice(&word.to_ne_bytes()));
        }
        _ => {}
    }
}

fn put_integer(integer: i128, out: &mut [u8]) {
    out.copy_from_slice(&integer.to_le_bytes()[..out.len()]);
    if cfg!(target_endian = "big") {
        out.reverse();
    }
}

/// The bits of up to 16 bytes.
pub fn bits(bytes: &[u8]) -> u128 {
    let push = |bits: u128, byte: &u8| bits << 8 | u128::from(*byte);
    if cfg!(target_endian = "big") { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) }
}

/// Where a `long double` has its exponent: x87's 80 bits, or IEEE binary128.
const LONG_EXPONENT_SHIFT: u32 = if cfg!(target_arch = "x86_64") { 64 } else { 112 };
const STORES_LEADING_ONE: bool = cfg!(target_arch = "x86_64");
const LONG_FRACTION_BITS: u32 = LONG_EXPONENT_SHIFT - STORES_LEADING_ONE as u32;
const LONG_BIAS_CHANGE: u128 = 16383 - 1023;

fn put_float(float: Float, value: f64, out: &mut [u8]) {
    let bits = match float {
        Float::Half => f16::from_f64(value).to_bits().into(),
        Float::Brain => bf16::from_f64(value).to_bits().into(),
        Float::Single => (value as f32).to_bits().into(),
        Float::Double => value.to_bits().into(),
        Float::Long => {
            let double = u128::from(value.to_bits());
            let exponent = match double >> 52 & 0x7ff {
                0 => 0,
                0x7ff => 0x7fff,
                exponent => exponent + LONG_BIAS_CHANGE,
            };
            let leading = u128::from(exponent != 0 && STORES_LEADING_ONE) << LONG_FRACTION_BITS;
            let fraction = (double & ((1 << 52) - 1)) << (LONG_FRACTION_BITS - 52);
            (double >> 63 << 15 | exponent) << LONG_EXPONENT_SHIFT | leading | fraction
        }
    };
    put_integer(bits as i128, out);
}

/// The nearest `f64`, but zero only for a zero, since results are compared through it.
pub fn read_float(float: Float, bytes: &[u8]) -> f64 {
    let bits = bits(bytes);
    match float {
        Float::Half => f16::from_bits(bits as u16).to_f64(),
        Float::Brain => bf16::from_bits(bits as u16).to_f64(),
        Float::Single => f32::from_bits(bits as u32).into(),
        Float::Double => f64::from_bits(bits as u64),
        Float::Long => {
            let top = bits >> LONG_EXPONENT_SHIFT;
            let exponent = (top & 0x7fff).saturating_sub(LONG_BIAS_CHANGE).min(0x7ff);
            let fraction = bits >> (LONG_FRACTION_BITS - 52) & ((1 << 52) - 1);
            let is_zero = bits & ((1 << (LONG_EXPONENT_SHIFT + 15)) - 1) == 0;
            // x87 computes with no number that lacks its leading one.
            if STORES_LEADING_ONE && top & 0x7fff != 0 && bits >> LONG_FRACTION_BITS & 1 == 0 {
                return f64::NAN;
            }
            let magnitude = (exponent << 52 | fraction).max((!is_zero).into());
            f64::from_bits(((top >> 15 & 1) << 63 | magnitude) as u64)
        }
    }
}

/// Whether byte `index` of an element is padding, which C leaves unspecified.
pub fn is_padding(element: Element, index: usize) -> bool {
    let half = element.size() / 2;
    match element.number() {
        Number::Real(Float::Long) | Number::Complex(Float::Long) => cfg!(target_arch = "x86_64") && index % 16 >= 10,
        Number::Located(value) => (value.size()..half).contains(&index) || index >= half + 4,
        _ => false,
    }
}

/// An element, or a piece of a derived one, as it appears in a message.
pub fn show(element: Element, bytes: &[u8]) -> String {
    let hex = |bytes: &[u8]| format!("{:#0width$x}", bits(bytes), width = 2 + 2 * bytes.len());
    let float = |float, bytes: &[u8]| format!("{:?} ({})", read_float(float, bytes), hex(bytes));
    let parts: Vec<String> = match element.number() {
        Number::Real(kind) | Number::Complex(kind) => bytes.chunks(kind.size()).map(|part| float(kind, part)).collect(),
        Number::Located(value) => vec![show(value, &bytes[..value.size()]), hex(&bytes[bytes.len() / 2..][..4])],
        Number::Words(_) => bytes.chunks(4).map(hex).collect(),
        Number::Integer { .. } | Number::Bool => vec![hex(bytes)],
    };
    if let [only] = &parts[..] { only.clone() } else { format!("({})", parts.join(", ")) }
}
