/* A name or a few words, returned by value so that `.text` can be passed straight to printf. */
#ifndef ANALYSIS_MODEL_PHRASE_H
#define ANALYSIS_MODEL_PHRASE_H

struct phrase {
    char text[1024];
};

/* For clean text. What is too long is cut between two characters. */
struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
