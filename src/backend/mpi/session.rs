//! Carries out a script's MPI calls.

use std::ffi::{c_int, c_void};
use std::sync::PoisonError;

use super::constants::{MAX_STRING, widths};
use super::sys::{Comm, Datatype};
use super::{World, int_from, look_up, operations};
use crate::backend::Definitions;
use crate::backend::{Bound, Frame, OwnMemory, Session, Widths, is_sync};
use crate::calls::mpi::{Call, Constant, Symbol};
use crate::calls::{self, Need, Store, Value};
use crate::case::{Element, ThreadMode};
use crate::evidence::{Halt, Observation, Step, require};

/// Every argument of MPI is an integer or a pointer. On x86-64 and aarch64 each takes one word, and the caller
/// clears those that a function does not have.
type Function =
    unsafe extern "C" fn(isize, isize, isize, isize, isize, isize, isize, isize, isize, isize, isize) -> c_int;

impl World<'_> {
    /// The call with the values that its arguments have now.
    ///
    /// # Safety
    /// Each time that it is made, they are what the standard asks for.
    unsafe fn prepare<'c>(&'c self, call: &'c Call, frame: &Frame, may_spin: bool) -> Step<impl Fn() -> Step + 'c> {
        let (Call { name, arguments, waits, .. }, mpi, mut words) = (call, self.mpi, [0; 11]);
        let address = mpi.function(name).ok_or_else(|| mpi.missing(name))?;
        for (word, argument) in words.iter_mut().zip(arguments) {
            *word = frame.word(argument)?;
        }
        let [a, b, c, d, e, f, g, h, i, j, k] = words;
        // SAFETY: the header tests hold each call's arguments to its declaration, and the caller answers for their values.
        let call =
            move || unsafe { std::mem::transmute::<*mut c_void, Function>(address)(a, b, c, d, e, f, g, h, i, j, k) };
        Ok(move || mpi.check(name, if *waits && !may_spin { self.blocking(call) } else { call() }))
    }

    /// Without Fortran a library gives such a type no size, or no name.
    fn has_type(&self, element: Element) -> bool {
        let (mpi, mut name) = (self.mpi, vec![0; MAX_STRING]);
        // SAFETY: errors are returned, and there is room for any name.
        look_up(&mpi.datatypes, element).map(Datatype).is_ok_and(|datatype| unsafe {
            int_from(|size| mpi.MPI_Type_size(datatype, size)) == Ok(element.size() as c_int)
                && int_from(|length| mpi.MPI_Type_get_name(datatype, name.as_mut_ptr(), length)).is_ok_and(|it| it > 0)
        })
    }
}

impl Session for World<'_> {
    unsafe fn call(&self, call: &calls::Call, frame: &Frame) -> Step {
        let calls::Call::Mpi(call) = call else {
            return Err(Observation::Panic { text: "no call of MPI".into() }.into());
        };
        // SAFETY: the caller answers for the arguments.
        unsafe { self.prepare(call, frame, false)?() }
    }

    unsafe fn bind<'c>(&'c self, call: &'c calls::Call, frame: &'c Frame, may_spin: bool) -> Step<Bound<'c>> {
        // A type or an operation is made anew for each call.
        fn varies(value: &Value) -> bool {
            match value {
                Value::Array(array) => array.values.iter().any(varies),
                other => matches!(other, Value::Variable(it) if it.store != Store::Teams),
            }
        }
        // SAFETY: the caller answers for the arguments.
        unsafe {
            Ok(match call {
                calls::Call::Mpi(call) if call.arguments.iter().any(varies) => {
                    Box::new(move || self.prepare(call, frame, may_spin)?())
                }
                calls::Call::Mpi(call) => Box::new(self.prepare(call, frame, may_spin)?),
                other => Box::new(move || self.call(other, frame)),
            })
        }
    }

    fn is_refusal(&self, code: i64) -> bool {
        // SAFETY: it takes any code, and a place for one int.
        let class = int_from(|class| unsafe { self.mpi.MPI_Error_class(code as c_int, class) });
        class == Ok(self.mpi.number(Constant::ErrUnsupportedOperation))
    }

    fn progress(&self) {
        let (mpi, mut found) = (self.mpi, 0);
        let (source, world) = (mpi.number(Constant::AnySource), mpi.handle(Constant::CommWorld));
        // SAFETY: a probe changes nothing, and takes a place for one int.
        if let Err(halt) = unsafe { mpi.MPI_Iprobe(source, 0, world, &mut found, mpi.no_status()) } {
            self.progress_error.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(halt);
        }
    }

    fn check_progress(&self) -> Step {
        self.progress_error.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }

    fn is_thread_safe(&self) -> bool {
        let World { mpi, rank, size, granted, returning, serving, progress_error, owner_thread: _ } = self;
        is_sync((mpi, rank, size, granted, returning, serving, progress_error));
        *granted == Some(ThreadMode::Multiple)
    }

    fn look_at(&self, team: Option<isize>) {
        if self.rank == 0 {
            let comm = team.unwrap_or(self.mpi.handle::<Comm>(Constant::CommWorld).0);
            let serving = (self.mpi.identity.product.serving)(&OwnMemory(self.mpi.library), comm as usize);
            self.serving.lock().unwrap_or_else(PoisonError::into_inner).extend(serving);
        }
    }

    fn provide(&self, need: &Need) -> Step {
        match need {
            Need::Function(name) => self.mpi.function(name).map(drop).ok_or_else(|| self.mpi.missing(name)),
            Need::Type(element) => require(self.has_type(*element), || {
                Halt::not_offered("the library was built without Fortran's types, or with other sizes")
            }),
            Need::SharedMemory => require(self.host_mates()?.len() as u32 == self.size, || {
                Halt::not_offered("the library does not see all ranks on one host")
            }),
            Need::HostMates => require(!self.mpi.identity.isolates_ranks(), || {
                Halt::not_offered("this build of the library takes each rank for a host of its own")
            }),
        }
    }
}

impl Definitions for World<'_> {
    fn widths(&self) -> Widths {
        widths(self.mpi.identity.abi)
    }

    fn resolve(&self, symbol: Symbol) -> Step<isize> {
        match symbol {
            Symbol::Constant(Constant::ErrorsReturn) => Ok(self.returning.0),
            Symbol::Constant(constant) => Ok(self.mpi.constants[constant as usize]),
            Symbol::Type(element) => look_up(&self.mpi.datatypes, element),
            Symbol::Op(op) => look_up(&self.mpi.operations, op),
            Symbol::Function(op, element, extent) => {
                let function = operations::function(op, element, extent);
                Ok(function.ok_or(Observation::Panic { text: "too many user operations".into() })? as isize)
            }
        }
    }
}
