// Seals and opens one message with OpenSSL, with the same arguments and marks as src/main.rs.

#include <assert.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static unsigned char key[32], nonce[12], associated[16], tag[16];

static void run(EVP_CIPHER_CTX *context, int sealing, unsigned char *data, int len) {
    int written;
    assert(EVP_CipherInit_ex(context, NULL, NULL, NULL, nonce, sealing));
    assert(sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, sizeof tag, tag));
    assert(EVP_CipherUpdate(context, NULL, &written, associated, sizeof associated));
    assert(EVP_CipherUpdate(context, data, &written, data, len));
    assert(EVP_CipherFinal_ex(context, data, &written));
    assert(!sealing || EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, sizeof tag, tag));
}

int main(int argc, char **argv) {
    assert(argc == 3);
    int len = atoi(argv[2]);
    unsigned char *data = calloc(len, 1);
    const EVP_CIPHER *cipher = strcmp(argv[1], "aes") ? EVP_chacha20_poly1305() : EVP_aes_256_gcm();
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    assert(data && context && EVP_CipherInit_ex(context, cipher, NULL, key, NULL, 1));

    // Whatever the library sets up on first use stays outside the marks.
    run(context, 1, data, len);
    run(context, 0, data, len);
    getpid();
    run(context, 1, data, len);
    getpid();
    run(context, 0, data, len);
    getpid();
}
