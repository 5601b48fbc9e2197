//! The products are `'static`, so their names stand for them in messages.

use serde::{Deserialize, Deserializer, Serializer, de::Error};

use super::Product;

pub fn serialize<S: Serializer>(product: &&Product, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_str(product.name)
}

pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<&'static Product, D::Error> {
    super::named(&String::deserialize(input)?).ok_or_else(|| D::Error::custom("no such product"))
}
