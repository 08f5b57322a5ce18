package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/minio/minio-go/v7"

	"github.com/termflow/termflow/internal/platform/silence"
	"github.com/termflow/termflow/internal/platform/tlsconfig"
)

// explained replaces an error's text and keeps it for errors.Is and errors.As.
type explained struct {
	line  string
	cause error
}

func (e *explained) Error() string { return e.line }
func (e *explained) Unwrap() error { return e.cause }

// Explain turns an error of the client into one line with the cause and the
// fix. Errors that it knows nothing about, nil among them, pass unchanged.
func Explain(err error) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.As(err, new(*explained)) {
		return err
	}
	if line := explain(err); line != "" {
		return &explained{line, err}
	}
	return err
}

func explain(err error) string {
	server := "the S3 server"
	cause := err
	if request, ok := errors.AsType[*url.Error](err); ok {
		cause = request.Err
		if u, err := url.Parse(request.URL); err == nil {
			server = "S3 at " + u.Scheme + "://" + u.Host
		}
	}
	if reason := tlsconfig.Explain(err, tlsFlags); reason != "" {
		return "cannot connect to " + server + ": " + reason
	}
	if response, ok := errors.AsType[minio.ErrorResponse](err); ok {
		return explainResponse(response)
	}
	network, isNetwork := errors.AsType[net.Error](err)
	dial, _ := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errNotS3):
		return server + " answered with a web page: point --s3-endpoint at the S3 API, not at a console or a login page"
	case dial != nil && dial.Op == "dial":
		return fmt.Sprintf("cannot reach %s (%v): check --s3-endpoint and that the server is running", server, dial.Err)
	case errors.Is(err, silence.ErrSilent), isNetwork && network.Timeout():
		return fmt.Sprintf("%s stopped answering (%s): check --s3-endpoint, the server and the network, or raise --s3-timeout", server, oneLine(cause.Error()))
	case isNetwork:
		return fmt.Sprintf("the connection to %s failed (%s): check --s3-endpoint, the server and the network", server, oneLine(cause.Error()))
	default:
		return ""
	}
}

// explainResponse leaves out the server's own message wherever that may quote
// a key or a token.
func explainResponse(r minio.ErrorResponse) string {
	bucket := "the bucket"
	if r.BucketName != "" {
		bucket = fmt.Sprintf("bucket %q", r.BucketName)
	}
	switch r.Code {
	case "InvalidAccessKeyId":
		return "S3 does not know the access key: check --s3-access-key or the AWS credentials in use"
	case "SignatureDoesNotMatch":
		return "S3 refused the signature, so the secret key is wrong: check --s3-secret-key or the AWS credentials in use"
	case "ExpiredToken", "InvalidToken", "InvalidTokenId", "TokenRefreshRequired":
		return "the S3 session token is invalid or has expired: renew --s3-session-token or the AWS credentials in use"
	case "RequestTimeTooSkewed":
		return "S3 refused the request because this machine's clock is off: set the clock"
	case "AuthorizationHeaderMalformed", "InvalidRegion", "PermanentRedirect", "IllegalLocationConstraintException":
		if r.Region == "" {
			return "S3 refused the region or the form of the credentials: check --s3-region and --s3-access-key"
		}
		return bucket + " is in the region " + oneLine(r.Region) + ", which this address does not serve: change --s3-endpoint, or leave it out on AWS"
	case "NoSuchBucket":
		return bucket + " does not exist: check its name and --s3-endpoint, or create it"
	case "AccessDenied", "AllAccessDisabled":
		return "S3 denied access to " + bucket + ": check the credentials and their policy"
	}
	answer := oneLine(cmp.Or(r.Code, http.StatusText(r.StatusCode)) + ": " + r.Message)
	if r.StatusCode >= http.StatusInternalServerError || r.StatusCode == http.StatusTooManyRequests {
		return "S3 is failing or overloaded (" + answer + "): check the server"
	}
	return "S3 refused the request (" + answer + ")"
}

// oneLine tames text from a server, which may be a whole error page.
func oneLine(text string) string {
	const limit = 200
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(strings.TrimSuffix(text, ":"), "")
}
