/* Posts pprof to Pyroscope's /ingest, no faster than its default limit allows. */
#ifndef TOOLS_PUSH_CLIENT_H
#define TOOLS_PUSH_CLIENT_H

#include <curl/curl.h>
#include <stdint.h>

#include "base/error.h"

struct client {
    CURL *curl;
    CURLU *url;
    struct curl_slist *headers;
    uint64_t timeout_ns;   /* of one request */
    uint64_t last_post_ns; /* when it ended */
    char problem[CURL_ERROR_SIZE];
    char answer[400]; /* the start of the response's body */
};

/* Reads the environment, and uses no network. The client must not move afterwards. Call
 * client_close whatever the result. */
bool client_open(struct client *client, const char *url, const char *service, struct error *error);
void client_close(struct client *client);

struct upload {
    char *body;
    size_t size;
    uint64_t plain_bytes; /* before compression */
    uint64_t start_unix_ns, duration_ns;
};

enum post_result {
    POST_ACCEPTED,
    POST_REFUSED,
    POST_WORTH_RETRYING,
};

/* One attempt. Fills `error` unless it is accepted. */
enum post_result client_post(struct client *client, const struct upload *upload,
                             struct error *error);
/* The pause that the last answer asked for, or 0. */
uint64_t client_retry_after_ns(const struct client *client);

#endif
