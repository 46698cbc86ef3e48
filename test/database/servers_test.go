//go:build database

package database_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/wfmend/wfmend/internal/database"
	"github.com/wfmend/wfmend/test/harness"
)

// nobody runs the servers for root, whom both refuse.
const nobody = 65534

// server is a real database server on loopback, which offers TLS.
type server struct {
	// name is both the tool's and the URL's scheme.
	name    string
	dir     string
	port    *harness.Port
	process *exec.Cmd
	admin   *sql.DB
}

func (s *server) postgres() bool { return s.name == "postgres" }

func (s *server) file(name string) string { return filepath.Join(s.dir, name) }

func (s *server) connect(name string) (*database.DB, error) {
	return database.Open(fmt.Sprintf("%s://root@%s/%s?sslmode=disable", s.name, s.port.Address, name), "default")
}

func (s *server) start() error {
	bin, err := harness.Tool(s.name)
	if err != nil {
		return err
	}
	if err := s.prepare(); err != nil {
		return err
	}
	data, crt, key, first := s.file("data"), s.file("tls.crt"), s.file("tls.key"), "mysql"
	install := s.command("mariadb-install-db", "--no-defaults", "--datadir="+data, "--skip-test-db", "--auth-root-authentication-method=normal")
	s.process = s.command(filepath.Join(bin, "mariadbd"), "--no-defaults", "--datadir="+data, "--socket="+s.file("socket"),
		"--bind-address=127.0.0.1", "--port="+s.port.Number, "--skip-name-resolve", "--ssl-cert="+crt, "--ssl-key="+key,
		"--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=0")
	if s.postgres() {
		first = "postgres"
		install = s.command(filepath.Join(bin, "initdb"), "-D", data, "-U", "root", "-E", "UTF8", "--no-locale", "--no-sync")
		s.process = s.command(filepath.Join(bin, "postgres"), "-D", data, "-h", "127.0.0.1", "-p", s.port.Number, "-k", "", "-F", "--ssl=on",
			"--ssl_cert_file="+crt, "--ssl_key_file="+key, "--hba_file="+s.file("hba"))
	}
	if output, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("installing %s: %w\n%s", s.name, err, output)
	}
	log, err := os.Create(s.file("log"))
	if err != nil {
		return err
	}
	s.process.Stdout, s.process.Stderr = log, log
	if err := errors.Join(s.process.Start(), log.Close()); err != nil {
		return err
	}
	return s.addUsers(first)
}

// prepare reserves the port, and writes the files that the server starts with.
func (s *server) prepare() (err error) {
	if s.port, err = harness.ReservePort(); err != nil {
		return err
	}
	if s.dir, err = os.MkdirTemp("", "wfmend-"+s.name); err != nil {
		return err
	}
	crt, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	err = errors.Join(err, handOver(s.dir))
	hba := "host all root 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
	for name, content := range map[string][]byte{"tls.crt": crt, "tls.key": key, "hba": []byte(hba)} {
		err = errors.Join(err, os.WriteFile(s.file(name), content, 0o600), handOver(s.file(name)))
	}
	return err
}

func handOver(path string) error {
	if os.Getuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}

func (s *server) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), program, args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), "TMPDIR="+s.dir)
	if os.Getuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

func (s *server) addUsers(firstDatabase string) error {
	db, err := s.connect(firstDatabase)
	if err != nil {
		return err
	}
	s.admin = db.DB
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for ; db.PingContext(ctx) != nil; time.Sleep(100 * time.Millisecond) {
		if ctx.Err() != nil {
			log, _ := os.ReadFile(s.file("log"))
			return fmt.Errorf("%s did not start:\n%s", s.name, log)
		}
	}
	statement := "CREATE USER %s IDENTIFIED BY '%s'"
	if s.postgres() {
		statement = "CREATE USER %s PASSWORD '%s'"
	}
	for _, user := range []string{operatorUser, archiveUser} {
		if _, err := db.ExecContext(ctx, fmt.Sprintf(statement, user, password)); err != nil {
			return err
		}
	}
	return nil
}

func (s *server) stop() error {
	if s.process != nil && s.process.Process != nil {
		signal := syscall.SIGKILL
		if s.postgres() {
			signal = syscall.SIGQUIT // It takes its children and its shared memory with it.
		}
		_ = s.process.Process.Signal(signal) // It may have ended already.
		_ = s.process.Wait()                 // Its data is of no further use.
	}
	err := os.RemoveAll(s.dir)
	if s.port != nil {
		err = errors.Join(err, s.port.Release())
	}
	return err
}
