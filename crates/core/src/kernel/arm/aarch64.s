// Six blocks of ChaCha20 at a time. Four alone would leave a core waiting for its own results.
//
// v0-v15   word i of blocks 0 to 3, one block in each lane
// v16-v19  the rows of block 4
// v20-v23  the rows of block 5
// v24-v29  a temporary for each of the six quarter rounds that run side by side
// v30      the order of bytes that rotates words by 8, from the caller
// v31      what a stride adds to a counter

frame  .req x0
data   .req x1
count  .req x2
hashed .req x3
// The hash, the multiplier, and the multiplier's high word wrapped around.
hash0  .req x4
hash1  .req x5
hash2  .req x6
mult0  .req x7
mult1  .req x8
wrap1  .req x9
// The product: `low` at weight 1, `high` at weight 2^64, and a term on its way to either.
low0   .req x10
low1   .req x11
high0  .req x12
high1  .req x13
term0  .req x14
term1  .req x15
one    .req x16
passes .req x17

// hash = (hash + block + 2^128) mult. hash2 is at most 6, so no sum outgrows its registers.
.macro hash_block
    step ldp   term0, term1, [hashed], #16
    step adds  hash0, hash0, term0
    step adcs  hash1, hash1, term1
    step adc   hash2, hash2, one

    step mul   low0, hash0, mult0
    step mul   term0, hash1, wrap1
    step umulh low1, hash0, mult0
    step umulh term1, hash1, wrap1
    step mul   high0, hash0, mult1
    step adds  low0, low0, term0
    step umulh high1, hash0, mult1
    step adc   low1, low1, term1
    step mul   term0, hash1, mult0
    step umulh term1, hash1, mult0
    step madd  low1, hash2, wrap1, low1
    step madd  high1, hash2, mult0, high1
    step adds  high0, high0, term0
    step adc   high1, high1, term1
    step adds  high0, high0, low1
    step adc   high1, high1, xzr

    // The bits from 130 up come back times 5.
    step and   term0, high1, #-4
    step and   hash2, high1, #3
    step add   term0, term0, high1, lsr #2
    step adds  hash0, low0, term0
    step adcs  hash1, high0, xzr
    step adc   hash2, hash2, xzr
.endm

// Runs an instruction on one quarter round's registers, which it calls va to vd, and vt.
.macro quarter a, b, c, d, t, instruction:vararg
    va .req v\a
    vb .req v\b
    vc .req v\c
    vd .req v\d
    vt .req v\t
    \instruction
    .irp name, va, vb, vc, vd, vt
        .unreq \name
    .endr
.endm

.macro columns instruction:vararg
    quarter  0,  4,  8, 12, 24, \instruction
    quarter  1,  5,  9, 13, 25, \instruction
    quarter  2,  6, 10, 14, 26, \instruction
    quarter  3,  7, 11, 15, 27, \instruction
    quarter 16, 17, 18, 19, 28, \instruction
    quarter 20, 21, 22, 23, 29, \instruction
    gap
.endm

.macro diagonals instruction:vararg
    quarter  3,  4,  9, 14, 24, \instruction
    quarter  0,  5, 10, 15, 25, \instruction
    quarter  1,  6, 11, 12, 26, \instruction
    quarter  2,  7,  8, 13, 27, \instruction
    quarter 16, 17, 18, 19, 28, \instruction
    quarter 20, 21, 22, 23, 29, \instruction
    gap
.endm

.macro round each
    \each add   va.4s, va.4s, vb.4s
    \each eor   vd.16b, vd.16b, va.16b
    \each rev32 vd.8h, vd.8h

    \each add   vc.4s, vc.4s, vd.4s
    \each eor   vt.16b, vb.16b, vc.16b
    \each shl   vb.4s, vt.4s, #12
    \each sri   vb.4s, vt.4s, #20

    \each add   va.4s, va.4s, vb.4s
    \each eor   vd.16b, vd.16b, va.16b
    \each tbl   vd.16b, {{vd.16b}}, v30.16b

    \each add   vc.4s, vc.4s, vd.4s
    \each eor   vt.16b, vb.16b, vc.16b
    \each shl   vb.4s, vt.4s, #7
    \each sri   vb.4s, vt.4s, #25
.endm

// Turns rows of blocks 4 and 5 by so many bytes. Row b stays, since a round finishes it last.
.macro turn_rows a, c, d
    ext v16.16b, v16.16b, v16.16b, #\a
    ext v20.16b, v20.16b, v20.16b, #\a
    ext v19.16b, v19.16b, v19.16b, #\d
    ext v23.16b, v23.16b, v23.16b, #\d
    ext v18.16b, v18.16b, v18.16b, #\c
    ext v22.16b, v22.16b, v22.16b, #\c
    gap
.endm

// From four words of four blocks to one row of each.
.macro transpose a, b, c, d
    trn1 v24.4s, \a\().4s, \b\().4s
    trn2 v25.4s, \a\().4s, \b\().4s
    trn1 v26.4s, \c\().4s, \d\().4s
    trn2 v27.4s, \c\().4s, \d\().4s
    trn1 \a\().2d, v24.2d, v26.2d
    trn1 \b\().2d, v25.2d, v27.2d
    trn2 \c\().2d, v24.2d, v26.2d
    trn2 \d\().2d, v25.2d, v27.2d
.endm

// Adds the input to a block's rows, moves its counter on, and masks its 64 bytes. The three
// shared rows are in v27-v29.
.macro finish_block block, a, b, c, d
    ldr q26, [frame, #{last_rows} + 16 * \block]
    ldp q24, q25, [data, #64 * \block]
    add v\a\().4s, v\a\().4s, v27.4s
    add v\b\().4s, v\b\().4s, v28.4s
    add v\c\().4s, v\c\().4s, v29.4s
    add v\d\().4s, v\d\().4s, v26.4s
    add v26.2d, v26.2d, v31.2d
    eor v\a\().16b, v\a\().16b, v24.16b
    eor v\b\().16b, v\b\().16b, v25.16b
    ldp q24, q25, [data, #64 * \block + 32]
    str q26, [frame, #{last_rows} + 16 * \block]
    eor v\c\().16b, v\c\().16b, v24.16b
    eor v\d\().16b, v\d\().16b, v25.16b
    stp q\a, q\b, [data, #64 * \block]
    stp q\c, q\d, [data, #64 * \block + 32]
.endm

    mov   term0, #6
    fmov  d31, term0
    ldp   hash0, hash1, [frame, #{h}]
    ldr   hash2, [frame, #{h} + 16]
    ldp   mult0, mult1, [frame, #{r}]
    ldr   wrap1, [frame, #{wrapped_r} + 8]
    mov   one, #1

2:  // A stride.
    add   term0, frame, #{rows}
    ld4r  {{v0.4s-v3.4s}}, [term0], #16
    ld4r  {{v4.4s-v7.4s}}, [term0], #16
    ld4r  {{v8.4s-v11.4s}}, [term0]
    add   term0, frame, #{last_rows}
    ld4   {{v12.4s-v15.4s}}, [term0]
    ldp   q16, q17, [frame, #{rows}]
    ldr   q18, [frame, #{rows} + 32]
    ldp   q19, q23, [frame, #{last_rows} + 64]
    mov   v20.16b, v16.16b
    mov   v21.16b, v17.16b
    mov   v22.16b, v18.16b
    mov   passes, #2

3:  // Half of its rounds, and half of its 24 blocks to hash.
    begin_weave (12 * {hashing}), (10 * 15)
    .rept 5
        round columns
        turn_rows 12, 4, 8
        round diagonals
        turn_rows 4, 12, 8
    .endr
    end_weave
    subs  passes, passes, #1
    b.ne  3b

    transpose v0, v1, v2, v3
    transpose v4, v5, v6, v7
    transpose v8, v9, v10, v11
    transpose v12, v13, v14, v15
    ldp   q27, q28, [frame, #{rows}]
    ldr   q29, [frame, #{rows} + 32]
    finish_block 0, 0, 4, 8, 12
    finish_block 1, 1, 5, 9, 13
    finish_block 2, 2, 6, 10, 14
    finish_block 3, 3, 7, 11, 15
    finish_block 4, 16, 17, 18, 19
    finish_block 5, 20, 21, 22, 23
    add   data, data, #6 * 64
    subs  count, count, #1
    b.ne  2b

    stp   hash0, hash1, [frame, #{h}]
    str   hash2, [frame, #{h} + 16]

.irp name, frame, data, count, hashed, hash0, hash1, hash2, mult0, mult1, wrap1
    .unreq \name
.endr
.irp name, low0, low1, high0, high1, term0, term1, one, passes
    .unreq \name
.endr
forget hash_block, quarter, columns, diagonals, round, turn_rows, transpose, finish_block
