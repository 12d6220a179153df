// Puts regular expressions on the card, and drives their pass.
#include "device/regex.cuh"

#include "automaton/matches.h"

// A job has room for every match that its expressions could have, up to one for each byte within these bounds.
constexpr int64_t FEWEST_FOUND = 1 << 22, MOST_FOUND = 1 << 30;
constexpr uint32_t MOST_THRIFT = 6;

static const buffer *screens_of(const regex_set *source) {
    return source->joint_screens.size ? &source->joint_screens : &source->screens;
}

static kws_status copy_tables(gpu_regex *self, kws_error *error) {
    const regex_set *source = self->source;
    expression *expressions;
    uint32_t *words;
    auto carve = [&](carver &memory) {
        memory.take(&expressions, source->tables.count);
        memory.take(&words, ITEMS_IN(&source->words, uint32_t));
    };
    TRY(reserve_pieces(&self->memory, carve, error));
    self->tables.expressions = expressions;
    self->tables.words = words;
    TRY(gpu_copy(expressions, source->expressions.data, source->expressions.size, cudaStreamPerThread, error));
    TRY(gpu_copy(words, source->words.data, source->words.size, cudaStreamPerThread, error));
    return gpu_stream_wait(cudaStreamPerThread, error);
}

kws_status gpu_regex_upload(gpu_regex *self, const regex_set *source, const unicode_tables *unicode, kws_engine engine,
                            kws_error *error) {
    static const automaton no_literals = {};
    self->source = source;
    self->tables = source->tables;
    self->tables.unicode = unicode;
    for (uint32_t id = 0; id < source->tables.count; id++)
        self->density += 1.0 / source->tables.expressions[id].shortest;
    TRY(gpu_automaton_upload(&self->literals, source->literals ? source->literals : &no_literals, engine, error));
    TRY(count_far_blocks(self->literals.processors, &self->far_blocks, error));
    return copy_tables(self, error);
}

void gpu_regex_free(gpu_regex *self) {
    gpu_release(&self->literals.memory);
    gpu_release(&self->memory);
}

// Takes memory for any kind of job, so that one kind warms the scanner for all. Most of it is seldom touched.
static kws_status open_job(const gpu_regex *self, regex_scratch *scratch, const span_set &spans, regex_job *job,
                           cudaStream_t stream, kws_error *error) {
    far_scan &far = job->far;
    int64_t size = far.rows.size, head_count = mark_words(size - job->first_marked + LARGEST_SPAN);
    int64_t passes = ITEMS_IN(screens_of(self->source), regex_screen) + 1;
    int64_t spares = passes * WARP * (size / spans.span_bytes + 2);
    int64_t room = MIN((int64_t)(self->density * size) + 2, MIN(MAX(size, FEWEST_FOUND), MOST_FOUND));
    far.zones = divide_up(size, FAR_ZONE);
    auto carve = [&](carver &memory) {
        memory.take(&job->tally, 1);
        memory.take(&job->wanted, self->tables.count);
        memory.take(&far.wanted, far.zones + 1);
        memory.take(&job->found.heads, head_count); // all before its end is cleared
        memory.take(&job->found.matches, job->capacity);
        memory.take(&far.zone_rows, far.zones + 1);
        memory.take(&far.entries, far.zones);
        memory.take(&far.links, far_link_count(size));
        memory.take(&far.exits, size);
        memory.take(&far.hops, size);
    };
    for (;; scratch->thrift++) {
        job->capacity = MIN((room >> scratch->thrift) + spares, UINT32_MAX);
        kws_status status = reserve_pieces(&scratch->memory, carve, error);
        if (status == KWS_OK)
            break;
        if (status != KWS_ERROR_DEVICE_MEMORY || scratch->thrift == MOST_THRIFT) {
            scratch->thrift = 0;
            return status;
        }
    }
    uint32_t *cleared_end = job->found.heads + (job->bits ? 0 : head_count);
    return gpu_fill(job->tally, 0, (char *)cleared_end - (char *)job->tally, stream, error);
}

static kws_status scan_slice(const gpu_regex *self, const slice &part, const regex_job &job, uint32_t *scratch,
                             cudaStream_t stream, kws_error *error) {
    const regex_screen *screens = (const regex_screen *)screens_of(self->source)->data;
    TRY(prepare_slice(part, stream, error));
    for (size_t i = 0; i < ITEMS_IN(screens_of(self->source), regex_screen); i++) {
        TRY(run_screen(self, screens[i], part.run, scratch, stream, error));
        TRY(search_hits(part, nullptr, job, stream, error));
    }
    if (!self->source->literals || self->source->joint_screens.size)
        return KWS_OK;
    engine_run run = part.run;
    run.counters = &job.tally->literal_work;
    TRY(run_engine(&self->literals, run, stream, error));
    return search_hits(part, (const entry_link *)self->literals.tables.tables[TABLE_LINKS].data, job, stream, error);
}

kws_status scan_expressions(const gpu_regex *self, regex_scratch *scratch, slice part, regex_outputs to,
                            found_lists *found, cudaStream_t stream, kws_error *error) {
    const regex_tables &tables = self->source->tables;
    regex_job job = {{self->tables, part.rows}};
    job.state = part.state;
    job.bits = to.bits;
    job.marks = to.marks;
    job.first_marked = part.run.spans.origin;
    TRY(open_job(self, scratch, part.run.spans, &job, stream, error));
    *found = to.bits ? found_lists{} : job.found;
    if (to.empty_bits || tables.words[tables.row_list] != LIST_END)
        TRY(search_rows(job, to.empty_bits, stream, error));
    for (part.run.hits.wide = nullptr; part.run.spans.count; next_slice(&part))
        TRY(scan_slice(self, part, job, to.scratch, stream, error));
    return search_far(self, job, stream, error);
}
