"""Certificates for tests of TLS."""

from support.programs import require_tool, run


def issue(folder, name, issuer=None):
    signer = ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"] if issuer else []
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=DNS:{name}"]
    files = ["-keyout", f"{name}.key", "-out", f"{name}.crt"]
    run(require_tool("openssl"), "req", "-x509", *key, *names, *files, *signer, cwd=folder)
    return folder / f"{name}.crt", folder / f"{name}.key"
