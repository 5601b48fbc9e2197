//! The memory that a script's values stand for.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use strum::VariantArray;

use super::Address;
use crate::calls::mpi::Symbol;
use crate::calls::{Array, Item, Store, Value, Variable};
use crate::evidence::{Observation, Step};

/// In no mapping, and aligned for any type.
const RUBBISH: isize = 0xbad0;

/// The sizes in bytes that differ between ABIs.
#[derive(Clone, Copy)]
pub struct Widths {
    pub handle: usize,
    pub status: usize,
    /// Where `MPI_SOURCE` lies in a status.
    pub source: usize,
}

/// Memory that a library may write while Rust holds it.
/// What a library's header would tell.
pub trait Definitions {
    fn widths(&self) -> Widths;

    fn resolve(&self, symbol: Symbol) -> Step<isize> {
        Err(Observation::Panic { text: format!("the library has no {symbol:?}") }.into())
    }
}

type Words = Box<[Cell<u64>]>;

fn words(bytes: usize) -> Words {
    // The extra word gives even an empty array an address.
    vec![Cell::new(0); bytes / 8 + 1].into()
}

pub struct Frame<'a> {
    library: &'a dyn Definitions,
    widths: Widths,
    stores: [Words; Store::COUNT],
    /// Each with a copy that the library does not know of.
    arrays: RefCell<HashMap<u32, (Words, Words)>>,
    scratch: RefCell<Vec<Vec<u64>>>,
    loads: HashMap<u32, [Option<Address<'a>>; 2]>,
}

impl Widths {
    fn of(self, store: Store) -> usize {
        match store {
            Store::Numbers => 4,
            Store::Addresses => 8,
            Store::Statuses => self.status,
            _ => self.handle,
        }
    }
}

/// Values are aligned to their width, so none lies in two words. A narrow one is signed.
fn read(words: &Words, at: usize, width: usize) -> isize {
    let word = words[at / 8].get() >> (8 * (at % 8));
    if width == 4 { word as i32 as isize } else { word as isize }
}

fn write(words: &Words, at: usize, width: usize, value: isize) {
    let (word, shift, mask) = (&words[at / 8], 8 * (at % 8), u64::MAX >> (64 - 8 * width));
    word.set(word.get() & !(mask << shift) | (value as u64 & mask) << shift);
}

fn address(words: &Words, at: usize) -> isize {
    (words.as_ptr().expose_provenance() + at) as isize
}

impl<'a> Frame<'a> {
    pub fn new(
        library: &'a dyn Definitions,
        sizes: [u32; Store::COUNT],
        loads: HashMap<u32, [Option<Address<'a>>; 2]>,
    ) -> Self {
        let widths = library.widths();
        let stores = std::array::from_fn(|index| words(sizes[index] as usize * widths.of(Store::VARIANTS[index])));
        Frame { library, widths, stores, arrays: <_>::default(), scratch: <_>::default(), loads }
    }

    fn offset(&self, variable: Variable) -> usize {
        variable.index as usize * self.widths.of(variable.store)
    }

    /// The store, offset and width of a value that can be assigned to.
    fn place(&self, value: &Value) -> Option<(&Words, usize, usize)> {
        let (variable, within, width) = match *value {
            Value::Variable(variable) => (variable, 0, self.widths.of(variable.store)),
            Value::Member(variable, member) => (variable, self.widths.source + 4 * member as usize, 4),
            _ => return None,
        };
        Some((&self.stores[variable.store as usize], self.offset(variable) + within, width))
    }

    pub fn get(&self, variable: Variable) -> isize {
        self.place(&variable.into()).map_or(0, |(words, at, width)| read(words, at, width))
    }

    pub fn set(&self, place: &Value, value: isize) {
        self.place(place).into_iter().for_each(|(words, at, width)| write(words, at, width, value));
    }

    /// The value as a call takes it.
    pub fn word(&self, value: &Value) -> Step<isize> {
        Ok(match value {
            Value::Number(number) => *number as isize,
            Value::Null => 0,
            Value::Rubbish => RUBBISH,
            Value::Text(text) => text.as_ptr().expose_provenance() as isize,
            Value::Symbol(symbol) => self.library.resolve(*symbol)?,
            Value::Variable(_) | Value::Member(..) => {
                self.place(value).map_or(0, |(words, at, width)| read(words, at, width))
            }
            Value::PointerTo(variable) => address(&self.stores[variable.store as usize], self.offset(*variable)),
            Value::Buffer(load, direction) | Value::Address(load, direction) => {
                let buffer = self.loads.get(load).and_then(|sides| sides[*direction as usize]);
                buffer.map_or(0, |it| it.pointer.expose_provenance() as isize)
            }
            Value::Scratch(bytes) => {
                let mut scratch = vec![0u64; bytes.div_ceil(8) as usize];
                let start = scratch.as_mut_ptr().expose_provenance();
                self.scratch.borrow_mut().push(scratch);
                start as isize
            }
            Value::Array(array) => self.lay_out(array)?,
        })
    }

    pub(super) fn pointer<T>(&self, value: &Value) -> Step<*mut T> {
        self.word(value).map(|word| std::ptr::with_exposed_provenance_mut(word as usize))
    }

    fn lay_out(&self, Array { number, item, values }: &Array) -> Step<isize> {
        let width = match item {
            Item::Int | Item::Narrow => 4,
            Item::Aint | Item::Count | Item::Wide => 8,
            Item::Datatype => self.widths.handle,
        };
        let array = words(values.len() * width);
        for (index, value) in values.iter().enumerate() {
            write(&array, index * width, width, self.word(value)?);
        }
        let (start, copy) = (address(&array, 0), array.clone());
        self.arrays.borrow_mut().insert(*number, (array, copy));
        Ok(start)
    }

    /// The offset in bytes of the first word of an array that is no longer as it was given.
    pub fn change_in(&self, array: u32) -> Option<usize> {
        let arrays = self.arrays.borrow();
        let (given, copy) = arrays.get(&array)?;
        given.iter().zip(copy).position(|(given, copy)| given != copy).map(|index| 8 * index)
    }
}
