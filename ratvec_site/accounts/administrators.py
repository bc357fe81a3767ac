"""A service always keeps somebody who can run it."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

RIGHTS = {"is_active": True, "is_staff": True, "is_superuser": True}


def everyone() -> QuerySet[User]:
    return User.objects.filter(**RIGHTS)


def is_last(user: User) -> bool:
    return list(everyone().values_list("pk", flat=True)[:2]) == [user.pk]
