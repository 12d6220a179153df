// The lines of hosts files, ad-block lists and plain lists of domains. Lines are trimmed, and not empty.
#pragma once

#include "host/read/input.h"

enum {
    DOMAIN_BYTES = 1024 // far more than DNS allows
};

typedef enum host_word {
    HOST_END, // the line has no more
    HOST_DOMAIN,
    HOST_DROPPED, // an address, or a name such as localhost
    HOST_SKIPPED  // a rule that is not just a domain
} host_word;

// Whether a line is "ADDRESS name" or "||name^".
bool is_hosts_line(text_span line);

// Finds the part of a line that lists its names. False if the line is some other kind of rule.
bool host_names(text_span line, text_span *names);
// Takes the next of those. A domain goes to `domain`, as a C string.
host_word next_host(text_span *names, char domain[DOMAIN_BYTES]);
