// A GPU made of host memory and the CPU engines, which the linker puts in place of the real one. It lets any machine
// test the host's side of GPU work. Queued work runs only when its stream is waited for, so memory that is reused or
// read too early gives wrong results.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef struct simulator_state {
    atomic_int starts;        // calls of gpu_enter
    atomic_int uploads;       // of tables
    atomic_long calls;        // that could have failed
    atomic_long failing_call; // this one fails, counting from 1
    atomic_long card_bytes, bytes_in_use;
    atomic_long live_allocations; // buffers, streams, scanners and tables
    atomic_long allocations_so_far;
} simulator_state;

extern simulator_state simulator;
