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

    // The hit's whole chain.
    DEVICE cursor fetch(size_t, uint32_t entry) const {
        uint4 link = __ldg((const uint4 *)(links + entry));
        return {links, entry, link.z, {link.x, link.y}};
    }

    DEVICE cursor open(cursor chain, const place &where) const {
        while (chain.count && chain.link.x > (uint32_t)where.after) {
            chain.next();
            chain.count--;
        }
        return chain;
    }
};

kws_status sink_chains(const slice &part, const automaton &tables, const job_outputs &outputs, cudaStream_t stream,
                       kws_error *error) {
    const entry_link *links = (const entry_link *)tables.tables[TABLE_LINKS].data;
    return run_sinks(part, chain_source{links}, outputs, stream, error);
}
