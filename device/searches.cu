// Tries expressions around their candidates. Each lane takes a run of a span's hits in order, as a CPU would, so it
// can pass over rows that are settled and starts that it has tried. What takes too many steps is left to far.cu.
#include "device/regex.cuh"

constexpr uint32_t SEARCH_THREADS = 128;
constexpr int32_t LONGEST_RETREAT = 4096; // from a candidate to its first start
// A lane earns steps for the text that it passes, and can save up only so many.
constexpr int32_t STEPS_A_BYTE = 32, FEWEST_STEPS = 256, MOST_STEPS = 16384;
constexpr uint32_t REMEMBERED = 8; // expressions, by their ids' low bits

struct located_row {
    int64_t number, start, end;
};

// Gives whether the search came to its end.
DEVICE bool run_search(const regex_job &job, uint32_t id, const regex_view &view, const located_row &row,
                       regex_search *search, uint32_t *spare) {
    search_result result;
    while ((result = search_next(&view, search)) == SEARCH_FOUND && !search->any)
        job.list(view.own->keyword, row.start + search->start, search->at - search->start, spare);
    if (result == SEARCH_FOUND)
        job.select(row.number);
    if (result == SEARCH_TOO_LONG)
        job.give_up(id, row.start);
    return result != SEARCH_TOO_LONG;
}

DEVICE regex_view view_of(const regex_job &job, uint32_t id, const located_row &row) {
    return view_row(&job.far.tables, id, (const uint8_t *)job.far.rows.bytes + row.start, row.end - row.start);
}

// How far an expression's starts are settled, from the span's start.
struct __align__(8) progress {
    uint32_t id;
    int32_t settled;
};

struct lane_search {
    const slice &part;
    const regex_job &job;
    const entry_link *links;
    int64_t span_start, last_row;
    const uint32_t *entries;
    const uint16_t *offsets;
    uint32_t slot, end_slot;
    located_row row;
    int32_t offset = 0;       // of the current hit
    uint32_t next = NO_ENTRY; // its next literal, or its list's next word
    int32_t credit = MOST_STEPS;
    uint32_t spare = 0;

    DEVICE progress &remembered(uint32_t id) const {
        __shared__ progress memory[REMEMBERED][SEARCH_THREADS];
        return memory[id % REMEMBERED][threadIdx.x];
    }

    // A row in which nothing is left to find starts at its end.
    DEVICE void seek_row(int64_t position) {
        const kws_rows &rows = job.far.rows;
        int64_t low = row.number + 1, step = 1;
        for (; low + step <= last_row && row_end(&rows, low + step - 1) <= position; step *= 4)
            low += step;
        int64_t number = row_ending_after(&rows, MIN(low, last_row), MIN(low + step - 1, last_row), position);
        row = {number, row_start(&rows, number), row_end(&rows, number)};
        if (!row_is_usable(&rows, number) || job.is_settled(number))
            row.start = row.end;
    }

    DEVICE void open_next_hit() {
        int32_t passed = offsets[slot] - offset;
        offset += passed;
        credit = MIN(credit + STEPS_A_BYTE * passed, MOST_STEPS);
        int64_t position = span_start + offset;
        if (position >= row.end)
            seek_row(position);
        next = position >= row.start && position < row.end ? entries[slot] : NO_ENTRY;
        slot++;
    }

    // The next expression to try, at `offset`, or LIST_END.
    DEVICE uint32_t next_expression() {
        const regex_tables &tables = job.far.tables;
        uint32_t id = LIST_END;
        while (id == LIST_END && (next != NO_ENTRY || slot < end_slot)) {
            if (next == NO_ENTRY)
                open_next_hit();
            if (next == NO_ENTRY)
                continue;
            id = tables.words[links ? tables.literal_owners + next : next];
            next = links ? links[next].shorter : tables.words[next + 1] == LIST_END ? NO_ENTRY : next + 1;
            progress known = remembered(id);
            id = known.id == id && offset < known.settled ? LIST_END : id;
        }
        return id;
    }

    // Gives false if the first start is too far back.
    DEVICE bool find_starts(uint32_t id, const regex_view &view, regex_search *search) const {
        progress known = remembered(id);
        int32_t settled = known.id == id ? MAX(span_start + known.settled - row.start, 0) : 0;
        search->last = char_start(&view, span_start + offset - row.start);
        int32_t floor = MAX(search->last - LONGEST_RETREAT, settled);
        search->at = search->any || known.id == id ? earliest_start(&view, search->last, floor, view.own->lead)
                                                   : independent_start(&view, search->last, floor, FEWEST_STEPS);
        return search->at > floor || floor == settled;
    }

    DEVICE void try_expression(uint32_t id) {
        regex_view view = view_of(job, id, row);
        regex_search search = {0, 0, MAX(credit, FEWEST_STEPS), job.bits != nullptr};
        bool goes_on = !job.has_given_up(id, row.start);
        if (goes_on && !view.own->anchored && !(goes_on = find_starts(id, view, &search)))
            job.give_up(id, row.start);
        goes_on = goes_on && run_search(job, id, view, row, &search, &spare) && !view.own->anchored;
        credit = MAX(search.budget, 0);
        remembered(id) = {id, (int32_t)((goes_on ? row.start + search.at : row.end) - span_start)};
        if (search.any && job.is_settled(row.number)) {
            row.start = row.end;
            next = NO_ENTRY;
        }
    }
};

static __global__ void __launch_bounds__(SEARCH_THREADS)
    hits_kernel(const __grid_constant__ slice part, const entry_link *links, const __grid_constant__ regex_job job) {
    uint32_t span = thread_id() / WARP;
    if (span >= part.run.spans.count)
        return;
    hit_range range = part.run.hits.ranges[span];
    uint32_t share = divide_up(range.end - range.begin, WARP), first = range.begin + lane_id() * share;
    if (!share)
        return;
    if (part.run.count_work && lane_id() == 0)
        atomicAdd(&part.run.counters->candidates, range.end - range.begin);
    size_t first_slot = part.run.spans.first_slot(span);
    lane_search lane = {part,
                        job,
                        links,
                        part.run.spans.start(span),
                        MIN(part.first_rows[span + 1], part.rows.count - 1),
                        part.run.hits.entries + first_slot,
                        part.run.hits.offsets + first_slot,
                        first,
                        MIN(first + share, range.end),
                        {part.first_rows[span] - 1, INT64_MIN, INT64_MIN}};
    for (uint32_t id = 0; id < REMEMBERED; id++)
        lane.remembered(id).id = LIST_END;
    for (uint32_t id; __any_sync(ALL_LANES, (id = lane.next_expression()) != LIST_END);)
        if (id != LIST_END)
            lane.try_expression(id);
}

kws_status search_hits(const slice &part, const entry_link *links, const regex_job &job, cudaStream_t stream,
                       kws_error *error) {
    launch_shape shape = {divide_up(part.run.spans.count, SEARCH_THREADS / WARP), SEARCH_THREADS, 0, stream};
    return launch(hits_kernel, shape, error, part, links, job);
}

static __global__ void rows_kernel(const __grid_constant__ regex_job job, uint32_t *empty_bits) {
    const kws_rows &rows = job.far.rows;
    const regex_tables &tables = job.far.tables;
    bool usable = row_is_usable(&rows, thread_id());
    located_row row = {thread_id(), usable ? row_start(&rows, thread_id()) : 0,
                       usable ? row_end(&rows, thread_id()) : 0};
    bool selected = usable && empty_bits &&
                    row_matches_empty(&tables, (const uint8_t *)rows.bytes + row.start, row.end - row.start);
    uint32_t lanes = __ballot_sync(ALL_LANES, selected), spare = 0;
    if (lanes && lane_id() == 0)
        atomicOr(empty_bits + row.number / 32, lanes);
    for (const uint32_t *id = tables.words + tables.row_list; *id != LIST_END; id++) {
        regex_search search = {0, 0, MOST_STEPS, job.bits != nullptr};
        if (!selected && row.start < row.end)
            run_search(job, *id, view_of(job, *id, row), row, &search, &spare);
        __syncwarp();
    }
}

kws_status search_rows(const regex_job &job, uint32_t *empty_bits, cudaStream_t stream, kws_error *error) {
    return launch(rows_kernel, thread_each(job.far.rows.count, stream), error, job, empty_bits);
}
