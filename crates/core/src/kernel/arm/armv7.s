// Four blocks of ChaCha20 at a time: register qi holds word i, with one block in each lane.
//
// That fills all sixteen, and a rotation needs a temporary. So words 8 and 9 live at the start of
// the frame, and visit q8 and q9 only for the steps that add to them.

// The build may be for an older CPU, so the object file must not ask for ARMv7.
.arch armv7-a
.object_arch armv4t
.fpu neon

frame  .req r0
hashed .req r3
hash0  .req r4
hash1  .req r5
hash2  .req r6
hash3  .req r7
hash4  .req r8
// The product. Its first word takes over from hash4.
sum0   .req r8
sum1   .req r9
sum2   .req r10
sum3   .req r11
sum4   .req r12
carry  .req lr
// A word of the multiplier, and that word wrapped around.
mult   .req r1
wrap   .req r2
// Between blocks of the hash, some of those serve the loops.
data   .req r1
count  .req r2
place  .req r9
skip   .req r10

.set .Ldata, {spare}
.set .Lcount, {spare} + 4
.set .Lpass, {spare} + 8

// Adds the hash times word i of the multiplier to the product, where the terms that would land
// past sum3 wrap around to its start.
.macro hash_row i, x0, y0, x1, y1, x2, y2, x3, y3
    step ldr   wrap, [frame, #{wrapped_r} + 4 * \i]
    step ldr   mult, [frame, #{r} + 4 * \i]
    step mov   carry, #0
    step umaal sum0, carry, \x0, \y0
    step umaal sum1, carry, \x1, \y1
    step umaal sum2, carry, \x2, \y2
    step umaal sum3, carry, \x3, \y3
    step add   sum4, sum4, carry
.endm

// hash = (hash + block + 2^128) r. hash4 is at most 6 and the words of r are below 2^28, so sum4
// stays below 2^28 times 10.
.macro hash_block
    step ldr   sum1, [hashed], #16
    step ldr   sum2, [hashed, #-12]
    step ldr   sum3, [hashed, #-8]
    step ldr   sum4, [hashed, #-4]
    step adds  hash0, hash0, sum1
    step adcs  hash1, hash1, sum2
    step adcs  hash2, hash2, sum3
    step adcs  hash3, hash3, sum4
    step adc   hash4, hash4, #1

    step ldr   sum1, [frame, #{wrapped_r} + 4]
    step ldr   sum2, [frame, #{wrapped_r} + 8]
    step ldr   sum3, [frame, #{wrapped_r} + 12]
    step ldr   mult, [frame, #{r}]
    step mul   sum1, hash4, sum1
    step mul   sum2, hash4, sum2
    step mul   sum3, hash4, sum3
    step mul   sum4, hash4, mult

    step umull sum0, carry, hash0, mult
    step umaal sum1, carry, hash1, mult
    step umaal sum2, carry, hash2, mult
    step umaal sum3, carry, hash3, mult
    step add   sum4, sum4, carry
    hash_row 1, hash3, wrap, hash0, mult, hash1, mult, hash2, mult
    hash_row 2, hash2, wrap, hash3, wrap, hash0, mult, hash1, mult
    hash_row 3, hash1, wrap, hash2, wrap, hash3, wrap, hash0, mult

    // The bits from 130 up come back times 5.
    step bic   carry, sum4, #3
    step add   carry, carry, sum4, lsr #2
    step adds  hash0, sum0, carry
    step and   hash4, sum4, #3
    step adcs  hash1, sum1, #0
    step adcs  hash2, sum2, #0
    step adcs  hash3, sum3, #0
    step adc   hash4, hash4, #0
.endm

// x = x op y, for two quarter rounds.
.macro pair op, x0, y0, x1, y1
    \op \x0, \x0, \y0
    \op \x1, \x1, \y1
    gap
.endm

// x = (x ^ y) rotated left, for two quarter rounds.
.macro mix bits, x0, y0, x1, y1
    veor     q8, \x0, \y0
    veor     q9, \x1, \y1
    gap
    vshl.i32 \x0, q8, #\bits
    vshl.i32 \x1, q9, #\bits
    gap
    vsri.32  \x0, q8, #32 - \bits
    vsri.32  \x1, q9, #32 - \bits
    gap
.endm

// c += d, and b = (b ^ c) rotated left.
.macro mix_b bits, b0, b1, b2, b3, d0, d1, d2, d3
    pair vadd.i32, q10, \d2, q11, \d3
    pair vadd.i32, q8, \d0, q9, \d1
    vst1.32 {{q8, q9}}, [frame:128]
    mix \bits, \b0, q8, \b1, q9
    mix \bits, \b2, q10, \b3, q11
.endm

// Four quarter rounds, whose words c are 8 to 11 in order.
.macro round a0, a1, a2, a3, b0, b1, b2, b3, d0, d1, d2, d3
    vld1.32 {{q8, q9}}, [frame:128]
    pair vadd.i32, \a2, \b2, \a3, \b3
    pair vadd.i32, \a0, \b0, \a1, \b1
    pair veor, \d2, \a2, \d3, \a3
    pair veor, \d0, \a0, \d1, \a1
    vrev32.16 \d2, \d2
    vrev32.16 \d3, \d3
    gap
    vrev32.16 \d0, \d0
    vrev32.16 \d1, \d1
    gap
    mix_b 12, \b0, \b1, \b2, \b3, \d0, \d1, \d2, \d3

    pair vadd.i32, \a0, \b0, \a1, \b1
    pair vadd.i32, \a2, \b2, \a3, \b3
    mix 8, \d2, \a2, \d3, \a3
    mix 8, \d0, \a0, \d1, \a1
    vld1.32 {{q8, q9}}, [frame:128]
    mix_b 7, \b0, \b1, \b2, \b3, \d0, \d1, \d2, \d3
.endm

// Puts each word of a row, given as two halves, in all lanes of a register.
.macro spread a, b, c, d, low, high
    vdup.32 \a, \low[0]
    vdup.32 \b, \low[1]
    vdup.32 \c, \high[0]
    vdup.32 \d, \high[1]
.endm

// From four words of four blocks to one row of each.
.macro transpose a, b, c, d, a_high, b_high, c_low, d_low
    vtrn.32 \a, \b
    vtrn.32 \c, \d
    vswp    \a_high, \c_low
    vswp    \b_high, \d_low
.endm

.macro add_row row, registers:vararg
    .irp register, \registers
        vadd.i32 \register, \register, \row
    .endr
.endm

// Masks 32 bytes at `place` by way of two temporaries, and moves on to the next block.
.macro mask_half first, second, t0, t1
    vld1.8 {{\t0, \t1}}, [place]
    veor   \t0, \t0, \first
    veor   \t1, \t1, \second
    vst1.8 {{\t0, \t1}}, [place], skip
.endm

    push    {{r4-r11, lr}}
    vpush   {{d8-d15}}
    str     data, [frame, #.Ldata]
    add     place, frame, #{h}
    ldm     place, {{hash0, hash1, hash2, hash3, hash4}}

2:  // A stride.
    str     count, [frame, #.Lcount]
    add     place, frame, #{rows}
    vld1.32 {{q12, q13}}, [place:128]!
    vld1.32 {{q14}}, [place:128]
    spread  q0, q1, q2, q3, d24, d25
    spread  q4, q5, q6, q7, d26, d27
    spread  q8, q9, q10, q11, d28, d29
    vst1.32 {{q8, q9}}, [frame:128]
    add     place, frame, #{last_rows}
    vld4.32 {{d24, d26, d28, d30}}, [place:128]!
    vld4.32 {{d25, d27, d29, d31}}, [place:128]
    mov     count, #2

3:  // Half of its rounds, and half of its 16 blocks to hash.
    str     count, [frame, #.Lpass]
    begin_weave (8 * {hashing}), (10 * 30)
    .rept 5
        round q0, q1, q2, q3, q4, q5, q6, q7, q12, q13, q14, q15
        round q2, q3, q0, q1, q7, q4, q5, q6, q13, q14, q15, q12
    .endr
    end_weave
    ldr     count, [frame, #.Lpass]
    subs    count, count, #1
    bne     3b

    // The first half of each block, which frees eight registers for the second.
    ldr     data, [frame, #.Ldata]
    mov     skip, #64
    add     place, frame, #{rows}
    vld1.32 {{q8, q9}}, [place:128]
    transpose q0, q1, q2, q3, d1, d3, d4, d6
    transpose q4, q5, q6, q7, d9, d11, d12, d14
    add_row q8, q0, q1, q2, q3
    add_row q9, q4, q5, q6, q7
    mov     place, data
    mask_half q0, q4, q8, q9
    mask_half q1, q5, q8, q9
    mask_half q2, q6, q8, q9
    mask_half q3, q7, q8, q9
    str     place, [frame, #.Ldata]

    vld1.32 {{q8, q9}}, [frame:128]
    vldr    d0, [frame, #{rows} + 32]
    vldr    d1, [frame, #{rows} + 40]
    add     place, frame, #{last_rows}
    vld1.32 {{q4, q5}}, [place:128]!
    vld1.32 {{q6, q7}}, [place:128]
    transpose q12, q13, q14, q15, d25, d27, d28, d30
    transpose q8, q9, q10, q11, d17, d19, d20, d22
    add_row q4, q12
    add_row q5, q13
    add_row q6, q14
    add_row q7, q15
    add_row q0, q8, q9, q10, q11
    add     place, data, #32
    mask_half q8, q12, q0, q1
    mask_half q9, q13, q2, q3
    mask_half q10, q14, q0, q1
    mask_half q11, q15, q2, q3

    // Each counter is the low half of q4 to q7, and moves on by four.
    vmov.i32 d0, #4
    vshr.u64 d0, d0, #32
    .irp counter, d8, d10, d12, d14
        vadd.i64 \counter, \counter, d0
    .endr
    add     place, frame, #{last_rows}
    vst1.32 {{q4, q5}}, [place:128]!
    vst1.32 {{q6, q7}}, [place:128]
    ldr     count, [frame, #.Lcount]
    subs    count, count, #1
    bne     2b

    add     place, frame, #{h}
    stm     place, {{hash0, hash1, hash2, hash3, hash4}}
    vpop    {{d8-d15}}
    pop     {{r4-r11, pc}}

.irp name, frame, hashed, hash0, hash1, hash2, hash3, hash4, sum0, sum1, sum2, sum3, sum4
    .unreq \name
.endr
.irp name, carry, mult, wrap, data, count, place, skip
    .unreq \name
.endr
forget hash_row, hash_block, pair, mix, mix_b, round, spread, transpose, add_row, mask_half
