//! C's `va_list`, as the x86-64 ABI lays it out.

const INTEGER_REGISTERS_END: u32 = 6 * 8;
const FLOAT_REGISTERS_END: u32 = INTEGER_REGISTERS_END + 8 * 16;

/// libc advances the list that it is given, so a stand-in gives it a copy.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Arguments {
    integer_offset: u32,
    float_offset: u32,
    memory: *const usize,
    registers: *const u8,
}

impl Arguments {
    /// A list whose arguments all lie at `words`, as they would on the stack.
    pub fn in_memory(words: *const usize) -> Self {
        Self {
            integer_offset: INTEGER_REGISTERS_END,
            float_offset: FLOAT_REGISTERS_END,
            memory: words,
            registers: core::ptr::null(),
        }
    }

    /// Takes an integer or a pointer.
    ///
    /// # Safety
    /// The list must have such an argument next. The same goes for the other methods.
    pub unsafe fn word(&mut self) -> usize {
        let offset = self.integer_offset;
        // SAFETY: the caller's promise.
        unsafe {
            if offset >= INTEGER_REGISTERS_END {
                return self.spilled();
            }
            self.integer_offset += 8;
            self.saved(offset)
        }
    }

    /// Takes the bits of a `double`.
    pub unsafe fn double(&mut self) -> usize {
        let offset = self.float_offset;
        // SAFETY: the caller's promise.
        unsafe {
            if offset >= FLOAT_REGISTERS_END {
                return self.spilled();
            }
            self.float_offset += 16;
            self.saved(offset)
        }
    }

    pub unsafe fn long_double(&mut self) -> [usize; 2] {
        self.memory = self.memory.map_addr(|address| address.next_multiple_of(16));
        // SAFETY: the caller's promise.
        unsafe { [self.spilled(), self.spilled()] }
    }

    unsafe fn saved(&self, offset: u32) -> usize {
        // SAFETY: the caller's promise.
        unsafe {
            self.registers
                .add(offset as usize)
                .cast::<usize>()
                .read_unaligned()
        }
    }

    unsafe fn spilled(&mut self) -> usize {
        let word = self.memory;
        self.memory = word.wrapping_add(1);
        // SAFETY: the caller's promise.
        unsafe { word.read_unaligned() }
    }
}

/// Defines the stand-ins for a variadic function and for its form that takes a `va_list`.
macro_rules! variadic_stand_ins {
    ($($name:ident, $list_name:ident($($parameter:ident: $type:ty),*)
        = |$arguments:ident| $body:expr;)*) => {$(
        #[unsafe(export_name = concat!(stockade_abi::symbol!(stand_in_prefix), stringify!($name)))]
        unsafe extern "C" fn $name($($parameter: $type,)* list: ...) -> core::ffi::c_int {
            // SAFETY: the same contract, and `VaList` is the ABI's record.
            unsafe { $list_name($($parameter,)* (&raw const list).cast()) }
        }

        #[unsafe(export_name = concat!(stockade_abi::symbol!(stand_in_prefix), stringify!($list_name)))]
        unsafe extern "C" fn $list_name(
            $($parameter: $type,)*
            list: *const $crate::checks::arguments::Arguments,
        ) -> core::ffi::c_int {
            // SAFETY: the caller follows the contract of the libc function.
            unsafe {
                let $arguments = list.read();
                $body
            }
        }
    )*};
}
pub(super) use variadic_stand_ins;

const _: () = assert!(size_of::<Arguments>() == size_of::<core::ffi::VaList>());
