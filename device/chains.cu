// The source for keywords with no options: a hit's events are the part of its chain that fits in the row.
#include "device/sinks.cuh"

struct chain_source {
    const entry_link *links;

    struct cursor {
        const entry_link *links;
        uint32_t entry, count;
        uint2 link; // the entry's length and shorter

        DEVICE match next() {
            match found = {entry, link.x};
            entry = link.y;
            if (entry != NO_ENTRY)
                link = __ldg((const uint2 *)(links + entry));
            return found;
        }
    };

    DEVICE cursor open(uint32_t entry, const place &where) const {
        uint4 link = __ldg((const uint4 *)(links + entry));
        if (link.x > (uint32_t)where.after) {
            entry = longest_within(links, entry, where.after);
            link = entry == NO_ENTRY ? uint4{} : __ldg((const uint4 *)(links + entry));
        }
        return {links, entry, link.z, {link.x, link.y}};
    }
};

kws_status sink_chains(const slice &part, const automaton &tables, const job_outputs &outputs, cudaStream_t stream,
                       kws_error *error) {
    const entry_link *links = (const entry_link *)tables.tables[TABLE_LINKS].data;
    return run_sinks(part, chain_source{links}, outputs, stream, error);
}
