//! ChaCha20's rounds as assembly text, with gaps for other work.
//!
//! The rows of the state are `a` to `d`, and `t` is scratch. Sixteen registers cannot hold all of
//! that, so half of row `c` waits in memory: only that row has time to spare between its uses. The
//! compiler spills other words, and its loop is a twelfth slower.

/// A register by its name, an address as `[register + bytes]`, or a number.
macro_rules! operand {
    ($register:ident) => {
        concat!("{", stringify!($register), "}")
    };
    ([$base:ident + $bytes:expr]) => {
        concat!("[", operand!($base), " + ", stringify!($bytes), "]")
    };
    ($number:expr) => {
        stringify!($number)
    };
}

/// A vector instruction, in the encoding of SSE or of AVX.
macro_rules! op {
    (avx movdqa $to:tt, $from:tt) => { concat!("v", op!(sse movdqa $to, $from)) };
    (avx $name:ident $to:tt, $b:tt) => { op!(avx $name $to, $to, $b) };
    (avx $name:ident $to:tt, $a:tt, $b:tt) => {
        concat!("v", stringify!($name), " ", operand!($to), ", ", operand!($a), ", ", operand!($b), "\n")
    };
    (sse $name:ident $to:tt, $b:tt) => { concat!(stringify!($name), " ", operand!($to), ", ", operand!($b), "\n") };
    (sse $name:ident $to:tt, $a:tt, $b:tt) => { concat!(op!(sse movdqa $to, $a), op!(sse $name $to, $b)) };
}

/// Half of each of some quarter rounds, an instruction of each in turn.
macro_rules! half_quarters {
    ($encoding:ident $order:tt $left:literal: $(($a:ident $b:ident $c:ident $d:ident))*) => { concat!(
        $(op!($encoding paddd $a, $b),)*
        $(op!($encoding pxor $d, $a),)*
        $(op!($encoding pshufb $d, $order),)*
        $(op!($encoding paddd $c, $d),)*
        $(op!($encoding pxor $b, $c),)*
        $(
            op!($encoding psrld t, $b, (32 - $left)),
            op!($encoding pslld $b, $left),
            op!($encoding por $b, t),
        )*
    ) };
}

/// Two quarter rounds, with a gap after each half.
macro_rules! quarters {
    ($encoding:ident $first:tt $second:tt, $middle:expr, $end:expr) => { concat!(
        half_quarters!($encoding [rotations + 0] 12: $first $second),
        $middle,
        half_quarters!($encoding [rotations + 32] 7: $first $second),
        $end,
    ) };
}

/// Parks the two words of row `c` that are in registers, and fetches the other two.
macro_rules! exchange {
    (sse $park:tt $fetch:tt) => { exchange!(sse 16, $park $fetch) };
    (avx $park:tt $fetch:tt) => { exchange!(avx 32, $park $fetch) };
    ($encoding:ident $width:tt, $park:tt $fetch:tt) => { concat!(
        op!($encoding movdqa [row_c + $width * $park], c0),
        op!($encoding movdqa [row_c + $width * ($park + 1)], c1),
        op!($encoding movdqa c0, [row_c + $width * $fetch]),
        op!($encoding movdqa c1, [row_c + $width * ($fetch + 1)]),
    ) };
}

/// A round on the columns and one on the diagonals, with the text for eight gaps.
macro_rules! double_round {
    ($encoding:ident: $g0:expr, $g1:expr, $g2:expr, $g3:expr, $g4:expr, $g5:expr, $g6:expr, $g7:expr $(,)?) => { concat!(
        quarters!($encoding (a0 b0 c0 d0) (a1 b1 c1 d1), $g0, $g1),
        exchange!($encoding 0 2),
        quarters!($encoding (a2 b2 c0 d2) (a3 b3 c1 d3), $g2, $g3),
        quarters!($encoding (a0 b1 c0 d3) (a1 b2 c1 d0), $g4, $g5),
        exchange!($encoding 2 0),
        quarters!($encoding (a2 b3 c0 d1) (a3 b0 c1 d2), $g6, $g7),
    ) };
}

/// Runs `turn`, of two double rounds, five times on the words `x`. The caller's operands follow.
/// The rounds themselves touch only their copy of row `c` and the orders of the rotations.
macro_rules! five_turns {
    ($x:ident in $class:ident, [$($turn:expr),* $(,)?], $($operands:tt)*) => {{
        let mut row_c = [$x[8], $x[9], $x[10], $x[11]];
        core::arch::asm!(
            "2:",
            $($turn,)*
            "dec {turns:e}",
            "jnz 2b",
            a0 = inout($class) $x[0], a1 = inout($class) $x[1],
            a2 = inout($class) $x[2], a3 = inout($class) $x[3],
            b0 = inout($class) $x[4], b1 = inout($class) $x[5],
            b2 = inout($class) $x[6], b3 = inout($class) $x[7],
            c0 = inout($class) $x[8], c1 = inout($class) $x[9],
            d0 = inout($class) $x[12], d1 = inout($class) $x[13],
            d2 = inout($class) $x[14], d3 = inout($class) $x[15],
            t = out($class) _,
            row_c = in(reg) &raw mut row_c,
            rotations = in(reg) &crate::kernel::chacha::shuffles::ROTATIONS,
            turns = inout(reg) 5 => _,
            $($operands)*
            options(nostack),
        );
        ($x[10], $x[11]) = (row_c[2], row_c[3]);
    }};
}
