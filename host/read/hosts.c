#include "host/read/hosts.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#include "host/read/names.h"

static text_span first_word(text_span text) {
    int64_t size = 0;
    while (size < text.size && text.bytes[size] != ' ' && text.bytes[size] != '\t')
        size++;
    return (text_span){text.bytes, size};
}

static text_span before(text_span text, char byte) {
    const char *found = memchr(text.bytes, byte, (size_t)text.size);
    return (text_span){text.bytes, found ? found - text.bytes : text.size};
}

static bool is_address(text_span word) {
    char text[INET6_ADDRSTRLEN];
    struct in6_addr address;
    word = before(word, '%'); // the zone of fe80::1%lo0
    if (word.size >= (int64_t)sizeof text)
        return false;
    memcpy(text, word.bytes, (size_t)word.size);
    text[word.size] = 0;
    return inet_pton(AF_INET, text, &address) == 1 || inet_pton(AF_INET6, text, &address) == 1;
}

static bool is_domain_byte(char byte) {
    char lower = (char)(byte | 0x20);
    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte == '-' || byte == '_' ||
           byte == '.' || byte & 0x80;
}

bool is_hosts_line(text_span line) {
    if (starts_with(line, "||"))
        return before(line, '^').size < line.size;
    text_span word = first_word(line);
    return word.size < line.size && is_address(word);
}

bool host_names(text_span line, text_span *names) {
    text_span word = first_word(line), rest = trim(span_from(line, word.size));
    *names = span_from(line, line.size);
    if (line.bytes[0] == '#' || line.bytes[0] == '!' || (line.bytes[0] == '[' && !starts_with(line, "[.]")))
        return true; // a comment, or "[Adblock Plus]"
    if (is_address(word) || (rest.size && word.size == 1 && word.bytes[0] == '0')) {
        *names = trim(before(rest, '#'));
        return true;
    }
    // "name#comment" is an entry, but "name##selector" and "name#@#selector" are rules.
    *names = before(word, '#');
    text_span tail = span_from(word, names->size);
    if (tail.size)
        return tail.size == 1 || !strchr("#@?$%", tail.bytes[1]);
    return !rest.size || rest.bytes[0] == '#' || rest.bytes[0] == '!';
}

static bool is_local(const char *domain) {
    static const char *const names[] = {"localhost",
                                        "localhost.localdomain",
                                        "local",
                                        "localhost4",
                                        "localhost4.localdomain4",
                                        "localdomain",
                                        "localhost6",
                                        "localhost6.localdomain6",
                                        "broadcasthost",
                                        "ip6-localhost",
                                        "ip6-loopback",
                                        "ip6-localnet",
                                        "ip6-allnodes",
                                        "ip6-allrouters",
                                        "ip6-allhosts",
                                        "ip6-mcastprefix"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(domain, names[i]) == 0)
            return true;
    return false;
}

static host_word clean_domain(text_span word, char domain[DOMAIN_BYTES]) {
    if (starts_with(word, "||") && word.bytes[word.size - 1] == '^')
        word = (text_span){word.bytes + 2, word.size - 3};
    word = span_from(word, starts_with(word, "*.") || starts_with(word, "*[.]"));
    int64_t size = 0;
    for (int64_t at = 0; at < word.size; at++) {
        bool defanged = word.bytes[at] == '[' && starts_with(span_from(word, at), "[.]");
        char byte = word.bytes[at + defanged];
        at += defanged ? 2 : 0;
        if (!is_domain_byte(byte) || size + 1 == DOMAIN_BYTES)
            return HOST_SKIPPED;
        domain[size] = byte;
        size += size || byte != '.';
    }
    size -= size && domain[size - 1] == '.';
    domain[size] = 0;
    if (!size || domain[0] == '-' || domain[size - 1] == '-' || domain[size - 1] == '_')
        return HOST_SKIPPED; // such as the rule "-ad-banner-"
    return is_address(span_of(domain)) || is_local(domain) ? HOST_DROPPED : HOST_DOMAIN;
}

host_word next_host(text_span *names, char domain[DOMAIN_BYTES]) {
    text_span word = first_word(*names);
    if (!word.size)
        return HOST_END;
    *names = trim(span_from(*names, word.size));
    return clean_domain(word, domain);
}
