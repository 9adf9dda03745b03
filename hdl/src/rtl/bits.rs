//! Unsigned vectors of up to 64 bits, held in one machine word.

use std::cmp::Ordering;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

use rust_hdl_core::prelude::{self as stock, Synth, TypeDescriptor, VCDValue, VerilogLiteral};

/// `N` bits. Arithmetic wraps, and a shift by `N` or more gives zero, as in Verilog.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd)]
pub struct Bits<const N: usize>(u64);

/// A word of the engine's streams, or a binary64 number.
pub type Word = Bits<64>;

impl<const N: usize> Bits<N> {
    const MASK: u64 = u64::MAX >> (64 - N);

    /// Whether some bit is set.
    pub fn any(self) -> bool {
        self.0 != 0
    }

    /// Whether every bit is set.
    pub fn all(self) -> bool {
        self.0 == Self::MASK
    }

    /// One bit, counted from the low end.
    pub fn get_bit(self, position: usize) -> bool {
        self.get_bits::<1>(position).any()
    }

    /// The `M` bits that start at `offset`.
    pub fn get_bits<const M: usize>(self, offset: usize) -> Bits<M> {
        (self.0 >> offset).into()
    }

    /// The value, as an address or for comparison with a loop variable.
    pub fn index(self) -> usize {
        self.0 as usize
    }

    fn stock(self) -> stock::Bits<N> {
        self.0.into()
    }
}

/// Widens with zeros, or drops high bits.
pub fn bit_cast<const M: usize, const N: usize>(bits: Bits<N>) -> Bits<M> {
    bits.0.into()
}

/// The conversion that `#[derive(LogicState)]` calls.
pub trait ToBits {
    /// The low `N` bits.
    fn to_bits<const N: usize>(self) -> Bits<N>;
}

impl ToBits for usize {
    fn to_bits<const N: usize>(self) -> Bits<N> {
        (self as u64).into()
    }
}

impl<const N: usize> From<u64> for Bits<N> {
    fn from(value: u64) -> Self {
        Self(value & Self::MASK)
    }
}

impl From<bool> for Bits<1> {
    fn from(flag: bool) -> Self {
        Self(flag.into())
    }
}

impl<const N: usize> From<Bits<N>> for u64 {
    fn from(bits: Bits<N>) -> Self {
        bits.0
    }
}

impl<const N: usize> From<Bits<N>> for VerilogLiteral {
    fn from(bits: Bits<N>) -> Self {
        bits.stock().into()
    }
}

impl<const N: usize> Synth for Bits<N> {
    const BITS: usize = N;

    fn descriptor() -> TypeDescriptor {
        stock::Bits::<N>::descriptor()
    }

    fn vcd(self) -> VCDValue {
        self.stock().vcd()
    }

    fn verilog(self) -> VerilogLiteral {
        self.into()
    }
}

/// Implements an operator for a literal on the right, and for the given `Bits`.
macro_rules! operator {
    ($name:ident, $method:ident, [$($width:ident),+], $right:ty, $apply:expr) => {
        impl<const N: usize> $name<u64> for Bits<N> {
            type Output = Self;

            fn $method(self, right: u64) -> Self {
                $apply(self.0, right).into()
            }
        }

        impl<$(const $width: usize),+> $name<$right> for Bits<N> {
            type Output = Self;

            fn $method(self, right: $right) -> Self {
                self.$method(right.0)
            }
        }
    };
}

operator!(Add, add, [N], Bits<N>, u64::wrapping_add);
operator!(Sub, sub, [N], Bits<N>, u64::wrapping_sub);
operator!(BitAnd, bitand, [N], Bits<N>, <u64 as BitAnd>::bitand);
operator!(BitOr, bitor, [N], Bits<N>, <u64 as BitOr>::bitor);
operator!(BitXor, bitxor, [N], Bits<N>, <u64 as BitXor>::bitxor);
operator!(Shl, shl, [N, M], Bits<M>, |x: u64, by| x.unbounded_shl(by as u32));
operator!(Shr, shr, [N, M], Bits<M>, |x: u64, by| x.unbounded_shr(by as u32));

/// The only product, because it is exactly one DSP block of an ECP5.
impl Mul for Bits<18> {
    type Output = Bits<36>;

    #[inline]
    fn mul(self, right: Self) -> Bits<36> {
        Bits(self.0 * right.0)
    }
}

impl<const N: usize> Not for Bits<N> {
    type Output = Self;

    fn not(self) -> Self {
        (!self.0).into()
    }
}

impl<const N: usize> PartialEq<u64> for Bits<N> {
    fn eq(&self, literal: &u64) -> bool {
        self.0 == *literal
    }
}

impl<const N: usize> PartialOrd<u64> for Bits<N> {
    fn partial_cmp(&self, literal: &u64) -> Option<Ordering> {
        self.0.partial_cmp(literal)
    }
}
