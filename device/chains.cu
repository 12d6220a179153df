// The source for keywords with no options: a hit's events are the part of its chain that fits in the row.
#include "automaton/utf8.h"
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

// Character offsets cannot describe a match that cuts a character, so with them that is no match.
struct whole_character_source {
    const entry_link *links;
    const uint8_t *text;

    struct cursor {
        chain_source::cursor chain;
        const uint8_t *start, *at, *end;
        uint32_t count;

        DEVICE bool is_edge(uint32_t length) const {
            return at + length == end || utf8_character_start(start, at + length, end) == at + length;
        }

        DEVICE match next() {
            match found = chain.next();
            while (!is_edge(found.length))
                found = chain.next();
            return found;
        }
    };

    DEVICE cursor open(uint32_t entry, const place &where) const {
        cursor events = {chain_source{links}.open(entry, where), text + where.start(), text + where.at,
                         text + where.end()};
        chain_source::cursor all = events.chain;
        for (uint32_t left = events.is_edge(0) ? all.count : 0; left; left--)
            events.count += events.is_edge(all.next().length);
        return events;
    }
};

kws_status sink_chains(const slice &part, const automaton &tables, const job_outputs &outputs, cudaStream_t stream,
                       kws_error *error) {
    const entry_link *links = (const entry_link *)tables.tables[TABLE_LINKS].data;
    if (outputs.job->offsets == KWS_OFFSETS_CHARS && tables.cuts_characters)
        return run_sinks(part, whole_character_source{links, part.run.spans.text}, outputs, stream, error);
    return run_sinks(part, chain_source{links}, outputs, stream, error);
}
