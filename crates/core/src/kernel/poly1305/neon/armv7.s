// r0 the lanes, r1 the factors, r2 the data, r3 the number of groups, which is not zero
//
// d0-d8    the factors, word after word
// d9       5
// q5-q9    the limbs of a group: its first two blocks in the low halves
// q10-q14  sums of products. After the carry, the low halves are the lanes.
// q15      a temporary

// The build may be for an older CPU, so the object file must not ask for ARMv7.
.arch armv7-a
.object_arch armv4t
.fpu neon

// Sum i gets the limb times factor i.
.macro products op, limb, f0, f1, f2, f3, f4
    \op q13, \limb, \f3
    \op q10, \limb, \f0
    \op q14, \limb, \f4
    \op q11, \limb, \f1
    \op q12, \limb, \f2
.endm

// Five limbs times a power p, whose limbs times 5 are w.
.macro multiply first_op, l0, l1, l2, l3, l4, p0, p1, p2, p3, p4, w1, w2, w3, w4
    products \first_op, \l0, \p0, \p1, \p2, \p3, \p4
    products vmlal.u32, \l1, \w4, \p0, \p1, \p2, \p3
    products vmlal.u32, \l2, \w3, \w4, \p0, \p1, \p2
    products vmlal.u32, \l3, \w2, \w3, \w4, \p0, \p1
    products vmlal.u32, \l4, \w1, \w2, \w3, \w4, \p0
.endm

.macro keep_26_bits registers:vararg
    .irp register, \registers
        vbic.i32 \register, #0xfc000000
    .endr
.endm

    vpush     {d8-d15}
    vldm      r1, {d0-d8}
    vmov.i32  d9, #5
    vldr      d20, [r0]
    vldr      d22, [r0, #8]
    vldr      d24, [r0, #16]
    vldr      d26, [r0, #24]
    vldr      d28, [r0, #32]

2:  // Word i of each block, and from those the limbs.
    vld4.32   {d10, d12, d14, d16}, [r2]!
    vld4.32   {d11, d13, d15, d17}, [r2]!
    vshr.u32  q9, q8, #8
    vshl.i32  q8, q8, #18
    vorr.i32  q9, #1 << 24
    vsri.32   q8, q7, #14
    vshl.i32  q7, q7, #12
    vsri.32   q7, q6, #20
    vshl.i32  q6, q6, #6
    vsri.32   q6, q5, #26
    keep_26_bits q5, q8, q7, q6

    vadd.i32  d10, d10, d20
    vadd.i32  d12, d12, d22
    vadd.i32  d14, d14, d24
    vadd.i32  d16, d16, d26
    vadd.i32  d18, d18, d28
    multiply  vmull.u32, d11, d13, d15, d17, d19, d0[0], d0[1], d1[0], d1[1], d2[0], d2[1], d3[0], d3[1], d4[0]
    multiply  vmlal.u32, d10, d12, d14, d16, d18, d4[1], d5[0], d5[1], d6[0], d6[1], d7[0], d7[1], d8[0], d8[1]

    // Two chains of carries run side by side: from limb 3 to 4, 0 and 1, and from 0 to 4.
    vsra.u64  q14, q13, #26
    vmovn.i64 d26, q13
    vsra.u64  q11, q10, #26
    vmovn.i64 d20, q10
    keep_26_bits d26, d20
    vshrn.i64 d30, q14, #26
    vmovn.i64 d28, q14
    vsra.u64  q12, q11, #26
    vmovl.u32 q10, d20
    vmovn.i64 d22, q11
    vmlal.u32 q10, d30, d9
    vshrn.i64 d31, q12, #26
    vmovn.i64 d24, q12
    keep_26_bits d28, d22
    vadd.i32  d26, d26, d31
    vshrn.i64 d30, q10, #26
    vmovn.i64 d20, q10
    vsra.u32  d28, d26, #26
    vadd.i32  d22, d22, d30
    keep_26_bits d24, d20, d26
    subs      r3, r3, #1
    bne       2b

    vstr      d20, [r0]
    vstr      d22, [r0, #8]
    vstr      d24, [r0, #16]
    vstr      d26, [r0, #24]
    vstr      d28, [r0, #32]
    vpop      {d8-d15}
    bx        lr

.purgem products
.purgem multiply
.purgem keep_26_bits
