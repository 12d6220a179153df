#include "tests/support/memory.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef KWS_HAVE_CUDA
#include <cuda_runtime_api.h>
#endif

#include "device/runtime.h"

static void allocate_on_host(placed *self) {
    size_t page = sysconf(_SC_PAGESIZE), usable = round_up(self->size, page);
    self->allocated = usable + 2 * page;
    self->allocation = mmap(nullptr, self->allocated, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (self->allocation == MAP_FAILED || mprotect((char *)self->allocation + page, usable, PROT_READ | PROT_WRITE))
        FAIL_TEST("out of memory");
    self->data = (char *)self->allocation + page + usable - self->size;
}

placed place(kws_memory memory, const void *contents, size_t size, size_t skew) {
    placed self = {.size = size, .memory = memory, .allocated = MAX(skew + size, 1)};
    if (memory == KWS_MEMORY_HOST)
        allocate_on_host(&self);
#ifdef KWS_HAVE_CUDA
    else {
        MUST(gpu_check(cudaMalloc(&self.allocation, self.allocated), "allocate", &error));
        self.data = (char *)self.allocation + skew;
    }
#endif
    transfer(memory, self.data, contents, size);
    return self;
}

void unplace(placed *self) {
    if (self->allocation && self->memory == KWS_MEMORY_HOST)
        munmap(self->allocation, self->allocated);
#ifdef KWS_HAVE_CUDA
    else if (self->allocation)
        MUST(gpu_check(cudaFree(self->allocation), "free", &error));
#endif
    *self = (placed){};
}

void transfer(kws_memory memory, void *to, const void *from, size_t size) {
    if (!size)
        return;
    if (!to || !from)
        FAIL_TEST("an array of %zu bytes is NULL", size);
    if (memory == KWS_MEMORY_HOST) {
        memcpy(to, from, size);
    } else {
        MUST(gpu_copy(to, from, size, nullptr, &error));
        MUST(gpu_stream_wait(nullptr, &error));
    }
}

// Tests run side by side, each in its own process. A lock on the program's file, held until the process ends, keeps
// the one that fills the card apart from the others.
static void require(int lock) {
    int program = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    if (program < 0 || flock(program, lock))
        FAIL_TEST("cannot lock the test program");
    kws_error error;
    gpu_caller previous = {};
    if (gpu_enter(0, &previous, &error) == KWS_OK)
        return;
    const char *required = getenv("KWS_REQUIRE_GPU");
    if (required && !strcmp(required, "1"))
        FAIL_TEST("KWS_REQUIRE_GPU is 1, but %s", error.message);
    cr_skip_test("%s", error.message);
}

void require_gpu(void) {
    require(LOCK_SH);
}

void require_whole_gpu(void) {
    require(LOCK_EX);
}
