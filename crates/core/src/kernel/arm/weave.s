// Spreads the instructions of Poly1305 evenly over gaps in ChaCha20, when the code is assembled.
//
// The file that follows defines `hash_block` as a list of `step`s, and calls `gap` wherever some
// may go.

.macro step instruction:vararg
    .if .Lline == .Lwanted
        \instruction
    .endif
    .set .Lline, .Lline + 1
.endm

// Emits the step of `hash_block` that has this number, if there is one.
.macro hash_step number
    .set .Lwanted, \number
    .set .Lline, 0
    hash_block
.endm

// The next `gaps` gaps will hash `blocks` blocks.
.macro begin_weave blocks, gaps
    hash_step -1
    .set .Lblock_steps, .Lline
    .set .Lall_steps, \blocks * .Lblock_steps
    .set .Lall_gaps, \gaps
    .set .Lsteps, 0
    .set .Lgaps, 0
.endm

.macro gap
    .set .Lgaps, .Lgaps + 1
    .rept .Lall_steps * .Lgaps / .Lall_gaps - .Lsteps
        hash_step (.Lsteps % .Lblock_steps)
        .set .Lsteps, .Lsteps + 1
    .endr
.endm

.macro end_weave
    .if .Lgaps != .Lall_gaps
        .error "begin_weave was given the wrong number of gaps"
    .endif
.endm

// Macros outlive a piece of assembly, and would clash with those of the next. This removes the
// named ones, and those of this file.
.macro forget names:vararg
    .irp name, \names, step, hash_step, begin_weave, gap, end_weave, forget
        .purgem \name
    .endr
.endm
