// Puts a matcher on the card.
#include <stdlib.h>

#include "automaton/buffer.h"
#include "device/gpu.h"
#include "device/options.cuh"
#include "device/steps.cuh"

// What all the characters that start with two bytes have in common.
static uint8_t describe_pair(const uint32_t *steps, uint32_t lead, uint32_t second) {
    if (utf8_is_continuation(lead))
        return NO_STEP;
    if (lead >= 0xc0 && !utf8_is_continuation(second))
        return 0;
    uint32_t first = step_index(lead | second << 8), last = step_index(lead | second << 8 | 0xbfbf0000);
    for (uint32_t code = first; code <= last; code++)
        if (steps[code] != steps[first] || steps[code] >> STEPS_SHIFT > 1)
            return LOOK_FURTHER;
    return steps[first] & 255;
}

static kws_status build_skeleton_steps(const matcher *source, buffer *memory, kws_error *error) {
    TRY(buffer_reserve(memory, sizeof(step_tables), error));
    memory->size = sizeof(step_tables);
    step_tables *tables = (step_tables *)memory->data;
    for (uint32_t code = 0; code < TABLED_CODES; code++)
        tables->steps[code] = pack_steps(source, code);
    tables->steps[TABLED_CODES] = MANY_STEPS;
    for (uint32_t second = 0; second < 256; second++)
        for (uint32_t lead = 0; lead < PAIR_ROW; lead++)
            tables->pairs[second][lead] = describe_pair(tables->steps, lead & 255, second);
    return KWS_OK;
}

// Copies the matcher's tables, the steps of its skeletons and then the matcher itself into one allocation.
static kws_status copy_matcher(gpu_matcher *self, const matcher *source, const buffer &steps, kws_error *error) {
    uint8_t *copies[MATCHER_TABLES], *placed_steps;
    matcher *resident;
    auto carve = [&](carver &memory) {
        for (int id = 0; id < MATCHER_TABLES; id++)
            memory.take(&copies[id], source->tables[id].size);
        memory.take(&placed_steps, steps.size);
        memory.take(&resident, 1);
    };
    TRY(reserve_pieces(&self->memory, carve, error));
    self->own = {source->keyword_count, self->exact.tables, source->shape};
    for (int id = 0; id < MATCHER_TABLES; id++) {
        self->own.tables[id] = {copies[id], source->tables[id].size};
        TRY(gpu_copy(copies[id], source->tables[id].data, source->tables[id].size, cudaStreamPerThread, error));
    }
    self->resident = resident;
    self->skeleton_steps = steps.size ? (const step_tables *)placed_steps : nullptr;
    TRY(gpu_copy(placed_steps, steps.data, steps.size, cudaStreamPerThread, error));
    TRY(gpu_copy(resident, &self->own, sizeof *resident, cudaStreamPerThread, error));
    return gpu_stream_wait(cudaStreamPerThread, error);
}

kws_status gpu_matcher_new(const matcher *source, const regex_set *regex, kws_engine engine, gpu_matcher **made,
                           kws_error *error) {
    gpu_matcher *self = *made = (gpu_matcher *)calloc(1, sizeof *self);
    if (!self)
        return OUT_OF_MEMORY(error);
    buffer steps = {};
    kws_status status = gpu_automaton_upload(&self->exact, &source->exact, engine, error);
    if (status == KWS_OK && source->shape.skeleton != SKELETON_NONE && source->exact.distinct_count)
        status = build_skeleton_steps(source, &steps, error);
    if (status == KWS_OK)
        status = copy_matcher(self, source, steps, error);
    buffer_free(&steps);
    if (status == KWS_OK && regex->tables.count)
        status = gpu_regex_upload(&self->regex, regex, matcher_unicode(&self->own), engine, error);
    if (status != KWS_OK) {
        gpu_matcher_free(self);
        *made = nullptr;
    }
    return status;
}

void gpu_matcher_free(gpu_matcher *self) {
    if (!self)
        return;
    gpu_release(&self->exact.memory);
    gpu_regex_free(&self->regex);
    gpu_release(&self->memory);
    free(self);
}
