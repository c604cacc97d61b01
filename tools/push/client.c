#include "tools/push/client.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/common.h"
#include "base/text.h"
#include "base/units.h"
#include "tools/push/series.h"
#include "tools/push/variables.h"

enum {
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_UNPROCESSABLE = 422,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,
};

static const uint64_t usual_timeout_ns = 10 * NS_PER_SECOND;
static const uint64_t max_timeout_ns = 600 * NS_PER_SECOND;
static const uint64_t max_retry_after_seconds = 60;
/* Before compression. It is half of what Pyroscope allows a tenant, who may have other senders. */
static const uint64_t bytes_per_second = 2 << 20;

/* An empty variable counts as unset. */
static const char *setting(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static bool add_query(CURLU *url, const char *key, const char *value)
{
    char pair[SERIES_NAME_SIZE + 32];
    snprintf(pair, sizeof pair, "%s=%s", key, value);
    return curl_url_set(url, CURLUPART_QUERY, pair, CURLU_APPENDQUERY | CURLU_URLENCODE) ==
           CURLUE_OK;
}

static bool url_has(CURLU *url, CURLUPart part, const char *wanted)
{
    char *text = NULL;
    bool has = curl_url_get(url, part, &text, 0) == CURLUE_OK && (!wanted || !strcmp(text, wanted));
    curl_free(text);
    return has;
}

static bool end_path_with_ingest(CURLU *url)
{
    char *path = NULL, *longer = NULL;
    if (curl_url_get(url, CURLUPART_PATH, &path, 0) != CURLUE_OK)
        return false;
    if (ends_with(path, "/"))
        path[strlen(path) - 1] = '\0';
    bool ok = asprintf(&longer, "%s%s", path, ends_with(path, "/ingest") ? "" : "/ingest") >= 0;
    curl_free(path);
    if (!ok)
        return false;
    ok = curl_url_set(url, CURLUPART_PATH, longer, 0) == CURLUE_OK;
    free(longer);
    return ok;
}

/* No message repeats the URL, which may hold a password. */
static bool set_url(struct client *client, const char *text, const char *service,
                    struct error *error)
{
    CURLU *url = client->url;
    if (curl_url_set(url, CURLUPART_URL, text, 0) != CURLUE_OK ||
        !(url_has(url, CURLUPART_SCHEME, "http") || url_has(url, CURLUPART_SCHEME, "https")))
        return FAIL(error, "that is no http or https URL; give one like http://HOST:4040");
    if (url_has(url, CURLUPART_QUERY, NULL))
        return FAIL(error, "the URL may have no query; set " PUSH_NAME_VARIABLE
                           " and " PUSH_LABELS_VARIABLE " instead");
    char host[HOST_NAME_MAX + 1] = "";
    char name[SERIES_NAME_SIZE];
    gethostname(host, sizeof host - 1);
    return series_name(setting(PUSH_NAME_VARIABLE, service), setting(PUSH_LABELS_VARIABLE, ""),
                       host, name, error) &&
           ((end_path_with_ingest(url) && add_query(url, "name", name) &&
             add_query(url, "format", "pprof") && add_query(url, "spyName", "rtprof")) ||
            FAIL_NO_MEMORY(error));
}

static bool add_header(struct client *client, const char *start, const char *value,
                       struct error *error)
{
    char *line;
    if (asprintf(&line, "%s%s", start, value) < 0)
        return FAIL_NO_MEMORY(error);
    struct curl_slist *headers = curl_slist_append(client->headers, line);
    free(line);
    client->headers = headers ? headers : client->headers;
    return headers || FAIL_NO_MEMORY(error);
}

static bool add_variable_header(struct client *client, const char *start, const char *variable,
                                struct error *error)
{
    const char *value = setting(variable, "");
    for (const char *at = value; *at; at++)
        if (!isgraph((unsigned char)*at))
            return FAIL(error, "%s has a space, a line break or the like; remove it", variable);
    return !*value || add_header(client, start, value, error);
}

static bool set_credentials(struct client *client, struct error *error)
{
    const char *user = setting(PUSH_USER_VARIABLE, NULL);
    const char *password = setting(PUSH_PASSWORD_VARIABLE, NULL);
    if (!user != !password || (user && setting(PUSH_TOKEN_VARIABLE, NULL)))
        return FAIL(error, "set both " PUSH_USER_VARIABLE " and " PUSH_PASSWORD_VARIABLE
                           ", or else " PUSH_TOKEN_VARIABLE);
    if (user && (curl_easy_setopt(client->curl, CURLOPT_USERNAME, user) != CURLE_OK ||
                 curl_easy_setopt(client->curl, CURLOPT_PASSWORD, password) != CURLE_OK))
        return FAIL_NO_MEMORY(error);
    return add_variable_header(client, "Authorization: Bearer ", PUSH_TOKEN_VARIABLE, error) &&
           add_variable_header(client, "X-Scope-OrgID: ", PUSH_TENANT_VARIABLE, error);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl fixes the signature. */
static size_t keep_answer(char *bytes, size_t size, size_t count, void *argument)
{
    struct client *client = argument;
    size_t used = strlen(client->answer);
    size_t taken = min_u64(size * count, sizeof client->answer - 1 - used);
    memcpy(client->answer + used, bytes, taken);
    client->answer[used + taken] = '\0';
    return size * count;
}

/* Redirects are not followed, so credentials reach only the host that was named. */
static bool set_transfer(struct client *client, struct error *error)
{
    const char *timeout = setting(PUSH_TIMEOUT_VARIABLE, NULL);
    if (timeout && (!parse_duration(timeout, &client->timeout_ns) ||
                    client->timeout_ns < NS_PER_MS || client->timeout_ns > max_timeout_ns))
        return FAIL(error, PUSH_TIMEOUT_VARIABLE " is a duration from 1ms to 10m, such as 5s");
    const char *authorities = setting(PUSH_CA_FILE_VARIABLE, NULL);
    CURL *curl = client->curl;
    if (authorities && (access(authorities, R_OK) != 0 ||
                        curl_easy_setopt(curl, CURLOPT_CAINFO, authorities) != CURLE_OK))
        return FAIL(error, PUSH_CA_FILE_VARIABLE " cannot be read; name a PEM file");
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, client->headers);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(client->timeout_ns / NS_PER_MS));
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, client->problem);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, keep_answer);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, client);
    return true;
}

bool client_open(struct client *client, const char *url, const char *service, struct error *error)
{
    *client = (struct client){.curl = curl_easy_init(),
                              .url = curl_url(),
                              .timeout_ns = usual_timeout_ns,
                              /* The push before this one may just have ended. */
                              .last_post_ns = monotonic_ns()};
    return ((client->curl && client->url) || FAIL_NO_MEMORY(error)) &&
           set_url(client, url, service, error) && set_credentials(client, error) &&
           add_header(client, "Content-Type: ", "application/octet-stream", error) &&
           add_header(client, "User-Agent: ", "rtprof/" PACKAGE_VERSION, error) &&
           set_transfer(client, error);
}

void client_close(struct client *client)
{
    curl_easy_cleanup(client->curl);
    curl_url_cleanup(client->url);
    curl_slist_free_all(client->headers);
}

/* NULL when memory ran out. */
static CURLU *url_of(const struct client *client, const struct upload *upload)
{
    uint64_t start = upload->start_unix_ns / NS_PER_SECOND;
    char from[24], until[24];
    snprintf(from, sizeof from, "%" PRIu64, start);
    snprintf(until, sizeof until, "%" PRIu64,
             max_u64(start + 1, (upload->start_unix_ns + upload->duration_ns) / NS_PER_SECOND));
    CURLU *url = curl_url_dup(client->url);
    if (url && add_query(url, "from", from) && add_query(url, "until", until))
        return url;
    curl_url_cleanup(url);
    return NULL;
}

static void explain_status(struct client *client, long status, struct error *error)
{
    bool is_denied = status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN;
    char *answer = text_clean(client->answer, strcspn(client->answer, "\r\n"));
    error_format(error, "the server answered %ld (%s); check %s", status, answer ? answer : "",
                 is_denied ? "the RTPROF_PUSH_ credentials and tenant" : "the URL and its log");
    free(answer);
}

/* Pyroscope answers 422 both to a profile that it will never take and when its storage is away, and
 * before 2.2 also at its rate limit. Only the text tells which. */
static bool may_pass(long status, const char *answer)
{
    return status >= HTTP_SERVER_ERROR || status == HTTP_REQUEST_TIMEOUT ||
           status == HTTP_TOO_MANY_REQUESTS ||
           (status == HTTP_UNPROCESSABLE && !strstr(answer, "invalid_argument: "));
}

static enum post_result perform(struct client *client, struct error *error)
{
    long status = 0;
    client->problem[0] = client->answer[0] = '\0';
    CURLcode code = curl_easy_perform(client->curl);
    if (code != CURLE_OK) {
        error_format(error, "%s; check the URL and the server",
                     *client->problem ? client->problem : curl_easy_strerror(code));
        return code == CURLE_PEER_FAILED_VERIFICATION ? POST_REFUSED : POST_WORTH_RETRYING;
    }
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 == 2)
        return POST_ACCEPTED;
    explain_status(client, status, error);
    return may_pass(status, client->answer) ? POST_WORTH_RETRYING : POST_REFUSED;
}

/* Until the server's allowance has grown by this much since the last post. */
static void pace(const struct client *client, uint64_t plain_bytes)
{
    struct timespec due =
        timespec_of(client->last_post_ns + plain_bytes * NS_PER_SECOND / bytes_per_second);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

enum post_result client_post(struct client *client, const struct upload *upload,
                             struct error *error)
{
    CURLU *url = url_of(client, upload);
    if (!url) {
        (void)FAIL_NO_MEMORY(error);
        return POST_REFUSED;
    }
    curl_easy_setopt(client->curl, CURLOPT_CURLU, url);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)upload->size);
    curl_easy_setopt(client->curl, CURLOPT_POSTFIELDS, upload->body);
    pace(client, upload->plain_bytes);
    enum post_result result = perform(client, error);
    client->last_post_ns = monotonic_ns();
    curl_easy_setopt(client->curl, CURLOPT_CURLU, NULL);
    curl_url_cleanup(url);
    return result;
}

uint64_t client_retry_after_ns(const struct client *client)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RETRY_AFTER, &seconds);
    return min_u64((uint64_t)seconds, max_retry_after_seconds) * NS_PER_SECOND;
}
