// Seals and opens one message with libsodium, with the same arguments and marks as src/main.rs.

#include <assert.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

static unsigned char key[32], nonce[12], associated[16], tag[16];

int main(int argc, char **argv) {
    assert(argc == 3 && sodium_init() == 0);
    int len = atoi(argv[2]);
    unsigned char *data = calloc(len, 1);
    assert(data);

    getpid();
    crypto_aead_chacha20poly1305_ietf_encrypt_detached(data, tag, NULL, data, len, associated,
                                                       sizeof associated, NULL, nonce, key);
    getpid();
    assert(!crypto_aead_chacha20poly1305_ietf_decrypt_detached(data, NULL, data, len, tag, associated,
                                                               sizeof associated, nonce, key));
    getpid();
}
