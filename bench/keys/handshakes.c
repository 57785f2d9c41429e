/*
 * handshakes PORT SECONDS: makes whole TLS 1.3 handshakes on loopback, with one HTTP request after each.
 *
 * A real client costs as much as the server, so on two cores the server would get only one, and even the token would
 * look good. This one does no public-key arithmetic: it checks no signature, and its X25519 secret is 1, which makes
 * the server's public key the shared secret. The server's work is the same. It follows RFC 8446, and is good only for
 * load.
 */
#include <arpa/inet.h>
#include <nettle/gcm.h>
#include <nettle/hmac.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONNECTIONS = 16, HASH = 32, HEADER = 5, TAG = 16, HANDSHAKE = 22, APPLICATION_DATA = 23, FINISHED = 20 };

#define ZEROS_8 "\0\0\0\0\0\0\0\0"
static const uint8_t hello[] = "\x16\x03\x01\x00\x72\x01\x00\x00\x6e\x03\x03" ZEROS_8 ZEROS_8 ZEROS_8 ZEROS_8
                               "\x00\x00\x02\x13\x01\x01\x00\x00\x43"     // no session, AES-128-GCM with SHA-256
                               "\x00\x2b\x00\x03\x02\x03\x04"             // TLS 1.3
                               "\x00\x0a\x00\x04\x00\x02\x00\x1d"         // X25519
                               "\x00\x0d\x00\x06\x00\x04\x08\x04\x04\x03" // RSA-PSS or ECDSA
                               "\x00\x33\x00\x26\x00\x24\x00\x1d\x00\x20" // the base point as the key share
                               "\x09\0\0\0\0\0\0\0" ZEROS_8 ZEROS_8 ZEROS_8;
static const char request[] = "GET / HTTP/1.0\r\n\r\n";

struct direction {
    uint8_t secret[HASH], iv[HASH], records;
    struct gcm_aes128_ctx cipher;
};

static struct sockaddr_in address = {.sin_family = AF_INET};
static atomic_long completed;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "handshakes: expected %s\n", what);
        _exit(1);
    }
}

static void hmac(uint8_t *result, const uint8_t *key, const uint8_t *data, size_t size) {
    struct hmac_sha256_ctx context;
    hmac_sha256_set_key(&context, HASH, key);
    hmac_sha256_update(&context, size, data);
    hmac_sha256_digest(&context, HASH, result);
}

// HKDF-Expand-Label. The context is the hash of `transcript`, or empty without one.
static void expand(uint8_t *result, uint8_t size, const uint8_t *secret, const char *label,
                   const struct sha256_ctx *transcript) {
    uint8_t info[64] = {0, size}, *end = info + 3;
    end += info[2] = (uint8_t)sprintf((char *)end, "tls13 %s", label);
    *end++ = transcript ? HASH : 0;
    if (transcript) {
        struct sha256_ctx copy = *transcript;
        sha256_digest(&copy, HASH, end);
        end += HASH;
    }
    *end++ = 1;
    hmac(result, secret, info, end - info);
}

static void next_secret(uint8_t *secret, const uint8_t *input) {
    struct sha256_ctx empty;
    sha256_init(&empty);
    expand(secret, HASH, secret, "derived", &empty);
    hmac(secret, secret, input, HASH);
}

static void set_keys(struct direction *direction, const uint8_t *secret, const char *label,
                     const struct sha256_ctx *transcript) {
    uint8_t key[HASH];
    expand(direction->secret, HASH, secret, label, transcript);
    expand(key, AES128_KEY_SIZE, direction->secret, "key", NULL);
    expand(direction->iv, GCM_IV_SIZE, direction->secret, "iv", NULL);
    gcm_aes128_set_key(&direction->cipher, key);
    direction->records = 0;
}

static void begin_record(struct direction *direction, const uint8_t *header) {
    uint8_t nonce[GCM_IV_SIZE];
    memcpy(nonce, direction->iv, sizeof nonce);
    nonce[GCM_IV_SIZE - 1] ^= direction->records++;
    gcm_aes128_set_iv(&direction->cipher, sizeof nonce, nonce);
    gcm_aes128_update(&direction->cipher, HEADER, header);
}

// Returns the end of the record.
static uint8_t *seal(uint8_t *record, struct direction *direction, uint8_t type, const void *data, uint8_t size) {
    memcpy(record, (uint8_t[]){APPLICATION_DATA, 3, 3, 0, size + 1 + TAG}, HEADER);
    uint8_t *body = memcpy(record + HEADER, data, size);
    body[size++] = type;
    begin_record(direction, record);
    gcm_aes128_encrypt(&direction->cipher, size, body, body);
    gcm_aes128_digest(&direction->cipher, TAG, body + size);
    return body + size + TAG;
}

// Reads the next record that is plain handshake or encrypted, and returns the size of its content.
static size_t receive(FILE *server, struct direction *direction, uint8_t *body) {
    uint8_t header[HEADER];
    size_t size;
    do {
        require(fread(header, HEADER, 1, server), "a record");
        size = header[3] << 8 | header[4];
        require(fread(body, size, 1, server), "a whole record");
    } while (header[0] != (direction ? APPLICATION_DATA : HANDSHAKE));
    require(size > (direction ? TAG + 1 : HASH), "a longer record");
    if (direction) {
        begin_record(direction, header);
        gcm_aes128_decrypt(&direction->cipher, size - TAG, body, body);
    }
    return direction ? size - TAG - 1 : size;
}

// It relies on OpenSSL's habits: the key share ends the ServerHello, and each message has a record of its own.
static void exchange(int socket, FILE *server) {
    static const uint8_t zeros[HASH];
    uint8_t body[1 << 16], secret[HASH], finished[4 + HASH] = {FINISHED, 0, 0, HASH}, key[HASH], hash[HASH];
    struct direction in, out;
    struct sha256_ctx transcript;
    require(write(socket, hello, sizeof hello - 1) > 0, "to send the hello");
    size_t size = receive(server, NULL, body);
    sha256_init(&transcript);
    sha256_update(&transcript, sizeof hello - 1 - HEADER, hello + HEADER);
    sha256_update(&transcript, size, body);
    hmac(secret, zeros, zeros, HASH);
    next_secret(secret, body + size - HASH);
    set_keys(&in, secret, "s hs traffic", &transcript);
    set_keys(&out, secret, "c hs traffic", &transcript);
    do {
        size = receive(server, &in, body);
        require(body[size] == HANDSHAKE, "a handshake message");
        sha256_update(&transcript, size, body);
    } while (body[0] != FINISHED);

    struct sha256_ctx copy = transcript;
    sha256_digest(&copy, HASH, hash);
    expand(key, HASH, out.secret, "finished", NULL);
    hmac(finished + 4, key, hash, HASH);
    uint8_t *end = seal(body, &out, HANDSHAKE, finished, sizeof finished);
    next_secret(secret, zeros);
    set_keys(&in, secret, "s ap traffic", &transcript);
    set_keys(&out, secret, "c ap traffic", &transcript);
    end = seal(end, &out, APPLICATION_DATA, request, sizeof request - 1);
    require(write(socket, body, end - body) > 0, "to send the request");
    do {
        size = receive(server, &in, body);
    } while (body[size] == HANDSHAKE);
    require(size > 12 && memcmp(body + 8, " 200", 4) == 0, "status 200");
    while (fgetc(server) != EOF) {
    }
}

static void *keep_connecting(void *unused) {
    for (;; completed++) {
        int client = socket(AF_INET, SOCK_STREAM, 0);
        require(connect(client, (struct sockaddr *)&address, sizeof address) == 0, "a connection");
        FILE *server = fdopen(client, "r");
        exchange(client, server);
        fclose(server);
    }
    return unused;
}

int main(int count, char **arguments) {
    require(count == 3, "a port and a number of seconds");
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    address.sin_port = htons((uint16_t)atoi(arguments[1]));
    for (int i = 0; i < CONNECTIONS; i++) {
        pthread_t thread;
        require(pthread_create(&thread, NULL, keep_connecting, NULL) == 0, "a thread");
    }
    sleep((unsigned)atoi(arguments[2]));
    dprintf(STDOUT_FILENO, "%ld requests in %s s\n", (long)completed, arguments[2]);
    _exit(0); // exit would take the buffers from under the threads
}
