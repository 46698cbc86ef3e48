//go:build database

package database_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"

	"github.com/wfmend/wfmend/test/harness"
)

func TestTLSAndCredentials(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		r.archive(row{uid: "a"})
		foreign, _, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		harness.Must(t, err)
		url, wrongCA := r.url(archiveUser), filepath.Join(t.TempDir(), "ca.crt")
		harness.Must(t, os.WriteFile(wrongCA, foreign, 0o600))
		verified := url + "?sslmode=verify-full&sslrootcert=" + r.file("tls.crt")
		for _, url := range []string{verified, url + "?sslmode=require", url + "?sslmode=disable"} {
			r.expect(url, 0, "1 to repair", "archive", "scan")
		}
		for url, refusal := range map[string]string{
			url + "?sslmode=verify-full&sslrootcert=" + wrongCA:    "unknown authority",
			url + "?sslmode=verify-full":                           "unknown authority",
			strings.Replace(verified, "127.0.0.1", "localhost", 1): "localhost",
			strings.Replace(url, secret, "wrong", 1):               archiveUser,
			r.url(operatorUser):                                    "denied",
			"":                                                     "give its URL",
		} {
			r.expect(url, 1, refusal, "archive", "scan")
		}
	}, newSchema)
}

func TestUnknownSchemasAndBadArgumentsAreRefused(t *testing.T) {
	onEach(t, func(t *testing.T, r *rig) {
		n, url := cluster.Namespace(t, ""), r.url(archiveUser)
		r.offload(n, "big")
		r.expect(url, 1, "must be letters, digits and underscores", "scan", "--database-table=argo_workflows; DROP TABLE x")
		r.expect(url, 1, "must be letters, digits and underscores", "archive", "scan", "--database-table=a.b.c")
		r.expect(url, 1, "not the URL itself", "archive", "scan", "--database-url-file", url)
		r.expect(url, 1, "across all namespaces", "archive", "repair", "-A", "big")
		r.exec("ALTER TABLE argo_workflows RENAME COLUMN nodes TO document")
		r.expect(r.url(operatorUser), 1, `unknown column "document"`, "repair", "-n", n.Name, "big")
		for _, step := range []struct{ change, refusal string }{
			{"DROP COLUMN workflow", `lacks the column "workflow"`},
			{"ADD COLUMN workflow integer", `column "workflow" is of type INT`},
		} {
			r.exec("ALTER TABLE argo_archived_workflows " + step.change)
			r.expect(url, 1, step.refusal, "archive", "repair", "--all", "--yes")
		}
	}, newSchema)
}
