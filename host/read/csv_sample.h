// What the first records of a CSV show: its delimiter, its line ends, any title, and which record is the header.
#pragma once

#include "automaton/csv.h"
#include "host/read/reader.h"

#define SAMPLE_RECORDS 40

typedef struct sampled_record {
    int32_t start, end, line;
    int32_t width;
    int32_t filled; // its width without the blank fields at its end
    bool named;     // a field is the name of a wanted column
    record_fault fault;
} sampled_record;

// The first records, as one delimiter would have them.
typedef struct csv_sample {
    const input_options *options;
    record_format format;
    marked_text text;
    sampled_record records[SAMPLE_RECORDS];
    int32_t count;
    int32_t header;          // the first record that is not a title
    bool doubtful;           // the titles may as well be the records of one column
    int32_t agreeing;        // how many records from that one on have several fields, and no more than it has
    bool quotes_later_field; // one after a record's first
    char rival;              // as in input_facts
} csv_sample;

static inline const sampled_record *header_of(const csv_sample *sample) {
    return &sample->records[sample->header];
}

// Reads ahead as far as it takes, and gives the sample of the best delimiter. Its text points into `marks`.
kws_status sample_csv(input *self, buffer *marks, csv_sample *sample, kws_error *error);
// Whether the one title could be the header of a single column, or one whose other names are blank.
bool title_may_be_header(const csv_sample *sample);
