#include "daemon/net/certificate.h"
#include "config/files.h"
#include <openssl/pem.h>
#include <openssl/x509v3.h>

constexpr long DAY_S = 24L * 3600;
constexpr long VALID_DAYS = 800; /* iOS accepts no more than 825 */

static X509 *read_certificate(const char *path) {
    BIO *file = BIO_new_file(path, "r");
    X509 *certificate = file ? PEM_read_bio_X509(file, nullptr, nullptr, nullptr) : nullptr;
    BIO_free(file);
    return certificate;
}

bool md_certificate_check(const char *certificate_path, const char *key_path, md_error *error) {
    X509 *certificate = read_certificate(certificate_path);
    BIO *file = BIO_new_file(key_path, "r");
    EVP_PKEY *key = file ? PEM_read_bio_PrivateKey(file, nullptr, nullptr, "") : nullptr;
    bool good = !certificate ? md_fail(error, "cannot read a PEM certificate from %s", certificate_path)
                : !key       ? md_fail(error, "cannot read a PEM key without a passphrase from %s", key_path)
                             : X509_check_private_key(certificate, key) ||
                                   md_fail(error, "%s is not the key of %s", key_path, certificate_path);
    EVP_PKEY_free(key);
    BIO_free(file);
    X509_free(certificate);
    return good;
}

static void extend(X509 *certificate, int kind, const char *value) {
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(nullptr, nullptr, kind, value);
    if (extension) X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
}

static X509 *make_certificate(md_access *access, EVP_PKEY *key) {
    X509 *certificate = md_must(X509_new());
    uint64_t serial;
    uv_random(nullptr, nullptr, &serial, sizeof serial, 0, nullptr);
    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S);
    X509_gmtime_adj(X509_getm_notAfter(certificate), VALID_DAYS * DAY_S);
    X509_NAME *name = md_must(X509_NAME_new());
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const unsigned char *)"motiond", -1, -1, 0);
    X509_set_subject_name(certificate, name);
    X509_set_issuer_name(certificate, name);
    X509_NAME_free(name);
    X509_set_pubkey(certificate, key);

    md_access_refresh(access);
    md_buffer names = {};
    md_buffer_printf(&names, "DNS:localhost,DNS:%.*s.local", (int)strcspn(access->hostname, ".,"), access->hostname);
    for (int i = 0; i < access->interface_count; i++)
        md_buffer_printf(&names, ",IP:%s",
                         md_host_print(md_host_of((struct sockaddr *)&access->interfaces[i].address)).text);
    extend(certificate, NID_subject_alt_name, md_buffer_text(&names));
    extend(certificate, NID_ext_key_usage, "serverAuth");
    md_buffer_free(&names);
    X509_sign(certificate, key, EVP_sha256());
    return certificate;
}

static bool make_file(md_access *access, const char *path, md_error *error) {
    EVP_PKEY *key = md_must(EVP_EC_gen("P-256"));
    X509 *certificate = make_certificate(access, key);
    BIO *text = md_must(BIO_new(BIO_s_mem()));
    PEM_write_bio_X509(text, certificate);
    PEM_write_bio_PrivateKey(text, key, nullptr, nullptr, 0, nullptr, nullptr);
    BIO_write(text, "", 1);
    char *pem;
    BIO_get_mem_data(text, &pem);
    bool written = md_replace_file(path, pem, error);
    BIO_free(text);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return written;
}

char *md_certificate_ensure(md_access *access, md_error *error) {
    char *path = md_format("%s/https.pem", access->settings->state_dir);
    X509 *old = read_certificate(path);
    bool is_current = old && X509_cmp_current_time(X509_get0_notAfter(old)) > 0;
    X509_free(old);
    if ((is_current && md_certificate_check(path, path, error)) || make_file(access, path, error)) return path;
    free(path);
    return nullptr;
}
