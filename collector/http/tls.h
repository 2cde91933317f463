#pragma once

// What the server needs of GnuTLS: its certificate, resumed sessions, and clients' certificates.

#include <gnutls/gnutls.h>

#include "config/config.h"

namespace gpuinv::collector {

// PEM texts. All are empty without TLS.
struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string client_ca;

  bool operator==(const TlsFiles&) const = default;
};

// Throws Error, with the file's name, for files that are missing or do not belong together.
TlsFiles load_tls_files(const ServerSettings& settings);

// Lets a client resume its session, which spares both sides the certificates. The tickets' key
// lasts as long as this object.
class SessionTickets {
 public:
  SessionTickets();
  SessionTickets(const SessionTickets&) = delete;
  ~SessionTickets();

  // Call it before the session's handshake.
  void enable_for(gnutls_session_t session) const;

 private:
  gnutls_datum_t key_{};
};

// The common name and DNS names of the client's certificate, if the client CA vouches for it.
std::vector<std::string> certified_names(gnutls_session_t session);

}  // namespace gpuinv::collector
