"""A company's own certificate authority, and a server's certificate from it."""

import ipaddress
import ssl
import subprocess
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    """`folder` is laid out as a system's store of authorities is, and `file` is its one certificate."""

    def __init__(self, folder):
        self._key = ec.generate_private_key(ec.SECP256R1())
        self._name = x509.Name.from_rfc4514_string(f"CN={folder.name}")
        usage = x509.KeyUsage(*[False] * 5, key_cert_sign=True, crl_sign=True, encipher_only=False, decipher_only=False)
        certificate = self._sign(self._name, self._key, x509.BasicConstraints(ca=True, path_length=0), usage)
        self.folder, self.file = folder / "store", folder / "store/authority.pem"
        self.folder.mkdir(parents=True)
        self.file.write_bytes(certificate)
        subprocess.run(["openssl", "rehash", self.folder], check=True)

    def issue(self, host="127.0.0.1"):
        """A file with a server's key and certificate."""
        key = ec.generate_private_key(ec.SECP256R1())
        name = x509.IPAddress(ipaddress.ip_address(host)) if host[0].isdigit() else x509.DNSName(host)
        certificate = self._sign(x509.Name.from_rfc4514_string("CN=server"), key, x509.SubjectAlternativeName([name]))
        private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (path := self.folder.parent / f"{host}.pem").write_bytes(private + certificate)
        return path

    def server_context(self, host="127.0.0.1"):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.issue(host))
        return context

    def _sign(self, subject, key, *extensions):
        now, day = datetime.now(UTC), timedelta(days=1)
        builder = x509.CertificateBuilder(
            self._name, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
        )
        for extension in extensions:
            builder = builder.add_extension(extension, critical=isinstance(extension, x509.BasicConstraints))
        builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return builder.add_extension(issuer, critical=False).sign(self._key, hashes.SHA256()).public_bytes(PEM)
