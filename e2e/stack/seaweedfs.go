package stack

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const seaweedFSPackage = "seaweedfs=4.18"

const seaweedFSIdentities = `{"identities": [{
	"name": "termflow",
	"credentials": [{"accessKey": %q, "secretKey": %q}],
	"actions": ["Admin", "Read", "Write", "List", "Tagging"]
}]}`

func (s *Stack) startSeaweedFS(ctx context.Context) error {
	prefix, err := Conda(ctx, seaweedFSPackage)
	if err != nil {
		return err
	}
	portFlags := []string{
		"s3.port", "s3.port.grpc", "master.port", "master.port.grpc",
		"volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc",
	}
	ports, err := freePorts(len(portFlags))
	if err != nil {
		return err
	}
	s.S3Endpoint, s.S3AccessKey, s.S3SecretKey = "http://"+hostPort(ports[0]), "termflow", rand.Text()

	dir := filepath.Join(s.dir, "seaweedfs")
	err = writeFiles(dir, map[string]string{
		"s3.json": fmt.Sprintf(seaweedFSIdentities, s.S3AccessKey, s.S3SecretKey),
		// Each bucket takes volumes of its own, by default seven at a time.
		"master.toml": "[master.volume_growth]\ncopy_1 = 1\n",
	})
	if err != nil {
		return err
	}
	args := []string{
		"server", "-dir=" + dir, "-ip=" + loopback, "-ip.bind=" + loopback, "-master.telemetry=false",
		"-master.volumeSizeLimitMB=1024", "-volume.max=5000", "-volume.minFreeSpace=100MiB",
		"-filer.localSocket=filer.sock",
		"-s3", "-s3.config=s3.json", "-s3.ip.bind=" + loopback, "-s3.port.iceberg=0", "-s3.localSocket=s3.sock",
	}
	for i, flag := range portFlags {
		args = append(args, fmt.Sprintf("-%s=%d", flag, ports[i]))
		if part, isGRPC := strings.CutSuffix(flag, ".port.grpc"); isGRPC {
			// No setting moves these sockets.
			s.strays = append(s.strays, fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", part, ports[i]))
		}
	}
	cmd := exec.Command(filepath.Join(prefix, "bin", "weed"), args...)
	cmd.Dir = dir
	cmd.Env = append(cleanEnviron(), "TMPDIR="+dir)
	if s.s3, err = startProcess("SeaweedFS", cmd, filepath.Join(dir, "log")); err != nil {
		return err
	}

	client, err := s.S3Client()
	if err != nil {
		return err
	}
	return s.s3.WaitUntil(ctx, func(ctx context.Context) error { return storesObjects(ctx, client) })
}

// storesObjects writes an object, because S3 answers before there is a volume to write to.
func storesObjects(ctx context.Context, client *minio.Client) error {
	bucket := uniqueName("probe")
	if err := client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{}); err != nil {
		return err
	}
	_, err := client.PutObject(ctx, bucket, "probe", strings.NewReader("x"), 1, minio.PutObjectOptions{})
	return errors.Join(err, removeBucket(ctx, client, bucket))
}

// S3Client returns a client of the S3 server.
func (a Addresses) S3Client() (*minio.Client, error) {
	endpoint, err := url.Parse(a.S3Endpoint)
	if err != nil || endpoint.Host == "" {
		return nil, fmt.Errorf("%s is %q, but must be a URL such as http://127.0.0.1:8333", envS3Endpoint, a.S3Endpoint)
	}
	return minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(a.S3AccessKey, a.S3SecretKey, ""),
		Secure: endpoint.Scheme == "https",
	})
}

// removeBucket deletes a bucket with all that it holds, unless it is gone already.
func removeBucket(ctx context.Context, client *minio.Client, bucket string) error {
	if found, err := client.BucketExists(ctx, bucket); err != nil || !found {
		return err
	}
	objects := client.ListObjects(ctx, bucket, minio.ListObjectsOptions{Recursive: true})
	var errs []error
	for failed := range client.RemoveObjects(ctx, bucket, objects, minio.RemoveObjectsOptions{}) {
		errs = append(errs, failed.Err)
	}
	return errors.Join(append(errs, client.RemoveBucket(ctx, bucket))...)
}
