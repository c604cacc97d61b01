/* Posts pprof to Pyroscope's /ingest, with a timeout and a bounded number of retries. */
#ifndef TOOLS_PUSH_CLIENT_H
#define TOOLS_PUSH_CLIENT_H

#include <curl/curl.h>
#include <stdint.h>

#include "base/error.h"

struct client {
    CURL *curl;
    CURLU *url;
    struct curl_slist *headers;
    uint64_t timeout_ns; /* of one request */
    unsigned retries_left;
    char problem[CURL_ERROR_SIZE];
    char answer[200]; /* the start of the response's body */
};

/* Reads the environment, and uses no network. The client must not move afterwards. Call
 * client_close whatever the result. */
bool client_open(struct client *client, const char *url, const char *service, struct error *error);
void client_close(struct client *client);

/* Call once, before posting. */
bool client_set_interval(struct client *client, uint64_t start_unix_ns, uint64_t duration_ns,
                         struct error *error);
bool client_post(struct client *client, const char *body, size_t size, struct error *error);

#endif
