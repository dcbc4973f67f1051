"""Templates, static files, languages and sign-in."""

from operator import attrgetter

from csp.constants import NONE, SELF

from memoryhub.settings.base import PACKAGE_DIR, env

# A wheel carries the templates inside the package.
_templates = PACKAGE_DIR / "templates" if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = sorted(PACKAGE_DIR.rglob("locale"))

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
ACCOUNT_ADAPTER = "memoryhub.console.accounts.AccountAdapter"
ACCOUNT_USER_DISPLAY = attrgetter("email")
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*", "password2*"]
ACCOUNT_EMAIL_VERIFICATION = "none"
LOGIN_REDIRECT_URL = "/console/"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 12}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[memoryhub] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
PASSWORD_RESET_TIMEOUT = 3600

MEMORYHUB_EMAIL_URL = env.str("MEMORYHUB_EMAIL_URL", "")
DEFAULT_FROM_EMAIL = env.str("MEMORYHUB_EMAIL_FROM", "memoryhub@localhost")
EMAIL_TIMEOUT = 15
if MEMORYHUB_EMAIL_URL:
    vars().update(env.email_url_config(MEMORYHUB_EMAIL_URL))

MFA_TOTP_ISSUER = "memoryhub"
MFA_TOTP_TOLERANCE = 1
# An invitation does not verify an address, and must not keep its holder from adding a second step.
MFA_ALLOW_UNVERIFIED_EMAIL = True

MEMORYHUB_OIDC_ISSUER = env.str("MEMORYHUB_OIDC_ISSUER", "")
OIDC_PROVIDER_ID = "sso"
_provider = {
    "provider_id": OIDC_PROVIDER_ID,
    "name": env.str("MEMORYHUB_OIDC_NAME", "SSO"),
    "client_id": env.str("MEMORYHUB_OIDC_CLIENT_ID", ""),
    "secret": env.str("MEMORYHUB_OIDC_CLIENT_SECRET", ""),
    # The discovery document's address is built from the issuer without its last slash.
    "settings": {"server_url": MEMORYHUB_OIDC_ISSUER.rstrip("/"), "oauth_pkce_enabled": True},
}
SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider] if MEMORYHUB_OIDC_ISSUER else []}}
SOCIALACCOUNT_ADAPTER = "memoryhub.console.accounts.ProviderAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = True
# By a link, because the content security policy lets no form lead to another site.
SOCIALACCOUNT_LOGIN_ON_GET = True
