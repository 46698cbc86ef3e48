package database

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// URLVariable is the environment variable that may hold the connection URL.
const URLVariable = "WFMEND_DATABASE_URL"

// errBadURL stands in for the parsers' errors, which quote the URL and so its password.
var errBadURL = errors.New("the database URL must look like postgres://USER:PASSWORD@HOST/NAME or " +
	"mysql://USER:PASSWORD@HOST/NAME, with special characters percent-encoded")

// ReadURL returns the connection URL from a file, or else from the environment. It is "" if neither is given.
func ReadURL(file string) (string, error) {
	if file == "" {
		return strings.TrimSpace(os.Getenv(URLVariable)), nil
	}
	if strings.Contains(file, "://") {
		return "", errors.New("--database-url-file takes the path of a file, not the URL itself")
	}
	text, err := os.ReadFile(file) //nolint:gosec // The user names the file.
	if err != nil {
		return "", err
	}
	trimmed := strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff"))
	if trimmed == "" {
		return "", fmt.Errorf("%s is empty", file)
	}
	return trimmed, nil
}

func newConnector(text string) (connector driver.Connector, postgres bool, err error) {
	parsed, err := url.Parse(text)
	// An unencoded /, ? or # in a password would move the rest of it into parts that errors show.
	if err != nil || strings.Contains(parsed.EscapedPath()+parsed.RawQuery, "@") || parsed.Fragment != "" {
		return nil, false, errBadURL
	}
	// pgx reads a URL in its own way, unless it is in the normal form.
	if text = parsed.String(); !strings.HasPrefix(text, parsed.Scheme+"://") {
		return nil, false, errBadURL
	}
	switch parsed.Scheme {
	case "postgres", "postgresql":
		config, err := pgx.ParseConfig(text)
		if err != nil {
			return nil, false, fmt.Errorf("the database URL's options: %w", cmp.Or(errors.Unwrap(err), errBadURL))
		}
		// Unlike named statements, this works through a pooler such as PgBouncer.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		return stdlib.GetConnector(*config), true, nil
	case "mysql", "mariadb":
		connector, err := mysqlConnector(parsed)
		return connector, false, err
	}
	return nil, false, errBadURL
}

func mysqlConnector(u *url.URL) (driver.Connector, error) {
	options, err := url.ParseQuery(u.RawQuery) // URL.Query would drop a mistyped sslmode without a word.
	if err != nil || u.Hostname() == "" {
		return nil, errBadURL
	}
	config := mysql.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306"))
	config.User, config.DBName = u.User.Username(), strings.TrimPrefix(u.Path, "/")
	config.Passwd, _ = u.User.Password()
	config.Logger = &mysql.NopLogger{}
	if err := setMySQLTLS(config, u.Hostname(), options); err != nil {
		return nil, fmt.Errorf("the database URL's options: %w", err)
	}
	return mysql.NewConnector(config)
}

// setMySQLTLS takes PostgreSQL's option names, so that there is one set to learn.
func setMySQLTLS(config *mysql.Config, host string, options url.Values) error {
	for name := range options {
		if name != "sslmode" && name != "sslrootcert" && name != "sslcert" && name != "sslkey" {
			return fmt.Errorf("%q is none of sslmode, sslrootcert, sslcert and sslkey", name)
		}
	}
	mode, rootFile := cmp.Or(options.Get("sslmode"), "prefer"), options.Get("sslrootcert")
	switch mode {
	case "disable":
		return nil
	case "prefer", "require", "verify-full":
	default:
		return fmt.Errorf("sslmode %q is none of disable, prefer, require and verify-full", mode)
	}
	verify := mode == "verify-full" || rootFile != ""
	config.AllowFallbackToPlaintext = mode == "prefer" && !verify
	config.TLS = &tls.Config{ServerName: host, InsecureSkipVerify: !verify} //nolint:gosec // The user chose the mode.
	if rootFile != "" {
		roots, err := os.ReadFile(rootFile) //nolint:gosec // The user names the file.
		if err != nil {
			return err
		}
		if config.TLS.RootCAs = x509.NewCertPool(); !config.TLS.RootCAs.AppendCertsFromPEM(roots) {
			return fmt.Errorf("%s holds no certificate", rootFile)
		}
	}
	if options.Has("sslcert") {
		pair, err := tls.LoadX509KeyPair(options.Get("sslcert"), options.Get("sslkey"))
		config.TLS.Certificates = []tls.Certificate{pair}
		return err
	}
	return nil
}
