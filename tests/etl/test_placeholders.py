"""Whether two texts' placeholders agree."""

import pytest

from dbics.etl.formats.placeholders import has_only_tags, placeholder_fault


@pytest.mark.parametrize(
    ("source", "target", "fault"),
    [
        ("Moved %d items to %s", "%s éléments déplacés", "lacks %d"),
        ("Moved %d items to %s", "Vers %s : %d éléments", "changes the order of %d, %s"),
        ("Moved %1$d to %2$s", "%2$d vers %1$s", "changes the order"),
        ("Moved %d items", "% d éléments déplacés", "lacks %d"),
        ("Moved", "%s déplacé", "adds %s"),
        ("%s and %s", "%s et autres", "lacks %s"),
        ("Hi %@", "Salut", "lacks %@"),
        ("Took %.1f s", "%d s", "has %d in place of %f"),
        ("Hi %(user)s", "Salut %(nom)s", "has %(nom) in place of %(user)"),
        ("Hi %(user)s", "Salut %(user)", "lacks %(user)"),
        ("Hi {user}", "Salut {User}", "has {User} in place of {user}"),
        ("Hi {{ user }}", "Salut {{ nom }}", "has {nom} in place of {user}"),
        ("Hi { $user }", "Salut { $nom }", "in place of {$user}"),
        ("{} of {}", "{} en tout", "lacks {1}"),
        ("{0} of {1}", "{0} sur {0}", "lacks {1}"),
        ("%1 of %2", "%1 sur %3", "has %3 in place of %2"),
        ("$1 of $2", "$1 en tout", "lacks $2"),
        ("In $(DIR)", "Dans $(DOSSIER)", "in place of $(DIR)"),
        ("At least %min%", "Au moins %mini%", "in place of %min%"),
        ("The :attribute is taken", "Le :attribut est pris", "lacks :attribute"),
        ("{n, plural, other {# of {all}}}", "{n, plural, other {# de {tout}}}", "place of {all}"),
        ('See <a href="x">this</a>', "Voir ceci", "lacks <a>, </a>"),
        ("A <b>red</b> car", "Une auto <b>rouge", "adds <b>"),
        ("Hi [X3X]", "Salut", "lacks [X3X]"),
        ("Sent %#@notes@", "%#@mots@ envoyés", "in place of %#@notes@"),
        ("Hi <x1/>", "Salut", "lacks <x1/>"),
    ],
)
def test_a_disagreement_is_named(source, target, fault):
    assert fault in placeholder_fault(source, target)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Moved %d items to %s", "Vers %2$s : %1$d éléments"),
        ("%lu of %5.2f%%", "%lu sur %.1f %%"),
        ("{a} and {b:>3}", "{b} et {a}, oui {a}"),
        ("%s's file", "%s的文件"),
        ("%m/%d/%Y %I:%M %p", "%e.%m.%Y %H:%M"),
        ("{n, plural, one {file} other {files}}", "{n, plural, one {файл} few {файла} other {ф}}"),
        # Prose.
        ("100% sure, 20%off", "100%ig sicher, 20 % sparen"),
        ("Up 5% or 50%", "%5 veya %50 arttı"),
        ("It costs $5, or $2 million", "Cela coûte cinq dollars, ou 2 M$"),
        ("The set {a, b}, between { and }", "L'ensemble {a ; b}, entre { et }"),
        ("See x.org/the%20docs", "Voir x.org/aide%C3%A9t%C3%A9"),
        ("Usage: rm <file>", "Usage : rm <fichier>"),
        ("The <i>1st</i> one<br/>", "Le 1<sup>er</sup><br>"),
        ("A <g1>red</g1> car", "红色汽车"),
        # Tokens, which two tokenisers cut differently.
        ("无法 打开 %s 。", "cannot open % s ."),
        ("你好 {name}", "hello { name }"),
        ("点击 <b> 保存 </b> 按钮 即可", "Click &lt; b &gt; Save &lt; / b &gt;"),
        ("it is {x} , then .", "c&apos; est cela ."),
    ],
)
def test_what_a_translator_may_do_is_no_fault(source, target):
    assert placeholder_fault(source, target) == ""


def test_a_word_in_brackets_is_more_than_a_tag():
    assert has_only_tags('<p><b class="a"></b> <br/></p>')
    assert not has_only_tags("<aucun>")
    assert not has_only_tags("<b>Oui</b>")
