// Scans rows that are on the GPU, and hands the events to a kernel of our own that masks each match. The host waits
// only once, at the end.
//
//     nvcc device_rows.cu $(pkg-config --cflags --libs kwscan)
#include <kwscan.h>
#include <stdio.h>
#include <stdlib.h>

static kws_error error;

static void check(kws_status status) {
    if (status != KWS_OK) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s\n", cudaGetErrorString(status));
        exit(1);
    }
}

// The number of events is known only on the card, so the kernel reads it there.
__global__ void mask_matches(char *text, const int32_t *offsets, kws_events room, const int64_t *total) {
    for (int64_t i = threadIdx.x; i < *total && i < room.count; i += blockDim.x)
        for (int32_t at = room.start[i]; at < room.end[i]; at++)
            text[offsets[room.row[i]] + at] = '*';
}

int main() {
    const char *keywords[] = {"sells", "shore"};
    char text[] = "she sells"
                  "sea shells"
                  "by the shore";
    const int32_t offsets[] = {0, 9, 19, 31};

    kws_dictionary *dictionary;
    check(kws_compile(keywords, NULL, 2, 0, &dictionary, &error));
    cudaStream_t stream;
    check(cudaStreamCreate(&stream));
    kws_scanner_options options = {};
    options.device = KWS_DEVICE_CUDA;
    options.stream = stream;
    kws_scanner *scanner;
    check(kws_scanner_new(dictionary, &options, &scanner, &error));

    char *gpu_text;
    int32_t *gpu_offsets;
    check(cudaMalloc(&gpu_text, sizeof text));
    check(cudaMalloc(&gpu_offsets, sizeof offsets));
    check(cudaMemcpyAsync(gpu_text, text, sizeof text, cudaMemcpyDefault, stream));
    check(cudaMemcpyAsync(gpu_offsets, offsets, sizeof offsets, cudaMemcpyDefault, stream));
    kws_rows rows = {};
    rows.bytes = gpu_text;
    rows.size = sizeof text - 1;
    rows.count = 3;
    rows.offsets = gpu_offsets;
    rows.offset_bits = 32;
    rows.memory = KWS_MEMORY_DEVICE;

    kws_events room = {};
    int64_t *gpu_total, total;
    room.count = 1024;
    check(cudaMalloc(&room.row, room.count * sizeof *room.row));
    check(cudaMalloc(&room.keyword_id, room.count * sizeof *room.keyword_id));
    check(cudaMalloc(&room.start, room.count * sizeof *room.start));
    check(cudaMalloc(&room.end, room.count * sizeof *room.end));
    check(cudaMalloc(&gpu_total, sizeof total));

    check(kws_find_into(scanner, &rows, &room, gpu_total, &error));
    mask_matches<<<1, 256, 0, stream>>>(gpu_text, gpu_offsets, room, gpu_total);
    check(cudaGetLastError());
    check(cudaMemcpyAsync(text, gpu_text, sizeof text, cudaMemcpyDefault, stream));
    check(cudaMemcpyAsync(&total, gpu_total, sizeof total, cudaMemcpyDefault, stream));
    check(kws_scanner_wait(scanner, &error)); // waits for the stream, and reports bad offsets

    printf("%lld matches%s\n", (long long)total, total > room.count ? ", more than there was room for" : "");
    for (int row = 0; row < rows.count; row++)
        printf("%.*s\n", offsets[row + 1] - offsets[row], text + offsets[row]);

    kws_scanner_free(scanner);
    kws_dictionary_free(dictionary);
    void *arrays[] = {gpu_text, gpu_offsets, gpu_total, room.row, room.keyword_id, room.start, room.end};
    for (void *array : arrays)
        check(cudaFree(array));
    check(cudaStreamDestroy(stream));
}
